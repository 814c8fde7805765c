#include "routes/serve.h"

#include "base/budget.h"
#include "base/job.h"
#include "completion/wait.h"
#include "routes/move.h"
#include "routes/transfer.h"

#include <stdlib.h>
#include <string.h>

/* A get of up to this size is answered with a copy, which needs no record of its own. */
#define COPIED_REPLY_BYTES 256

/* A put or get that outlasts its handler. The sender's credits bound how many there are. */
struct service {
    struct operation operation;
    struct piece piece;
    struct incoming message;
    struct region *region;
    /* Its part of `fetched_bytes`. */
    size_t counted;
    /* A put's eager payload, or the words that a get must deliver whole. */
    char copy[];
};

struct forwarding {
    struct message_header request;
    max_align_t copy[];
};

_Static_assert(offsetof(struct transfer, operation) == 0, "a forwarded copy starts with it");

static atomic_int under_way;
/* The copies for long fetches of peers' caches, which wait until those peers take them. */
static size_t fetched_bytes;

/* Our own memory for a range that a peer names, or NULL if it is not all ours to give. */
static struct region *own_region(uint64_t global, size_t bytes) {
    if (!communication_address_is_global(global) ||
        communication_address_locale(global) != (uint64_t)cm_job.here) {
        return NULL;
    }
    return cm_region_find_own(communication_address_offset(global), bytes);
}

void cm_serve_count(int change) {
    atomic_fetch_add_explicit(&under_way, change, memory_order_release);
    cm_engine_note_event();
}

static void service_finished(struct piece *piece) {
    struct service *const service = CONTAINER_OF(piece, struct service, piece);
    const comm_status_t status = cm_operation_result(&service->operation);
    /* A get's last leg was its reply. */
    if (piece->dst.kind != END_WIRE || piece->leg_dst.kind != END_WIRE) {
        cm_network_reply(&service->message.header, status, NULL, 0);
    }
    service->region->pins--;
    fetched_bytes -= service->counted;
    free(service);
    cm_serve_count(-1);
}

static void start_service(struct incoming *message, struct end own, size_t bytes) {
    const bool put = message->header.type == MESSAGE_PUT;
    const bool copies =
        put ? message->offer == NULL : own.kind == END_HOST && message->header.arguments[2] != 0;
    const size_t counted = copies && !put && bytes > EAGER_BYTES ? bytes : 0;
    /* Only a prefetch or a read-ahead is that long, and it may fail. One peer never needs more. */
    struct service *const service = fetched_bytes + counted <= cm_budget_share(BUDGET_CACHE)
                                        ? malloc(sizeof *service + (copies ? bytes : 0))
                                        : NULL;
    if (service == NULL) {
        cm_network_reply(&message->header, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    *service = (struct service){.operation.client = CLIENT_PEER,
                                .message = {.header = message->header},
                                .region = own.region,
                                .counted = counted};
    fetched_bytes += counted;
    struct end other = {.kind = END_WIRE};
    if (put && copies) {
        memcpy(service->copy, message->data, bytes);
        other = (struct end){.kind = END_HOST, .address = service->copy};
    } else if (put) {
        service->message.offer = message->offer;
        message->offer = NULL;
    } else if (copies) {
        cm_read_words(service->copy, own.address, bytes);
        own.address = service->copy;
    }
    service->piece = (struct piece){
        .dst = put ? own : other,
        .src = put ? other : own,
        .bytes = bytes,
        .staged = own.kind == END_GPU && (!cm_network_takes_gpu_memory(message->header.source) ||
                                          !cm_end_suits_network(&own, bytes)),
        .use = STAGING_SERVING,
        .peer = message->header.source,
        .message = &service->message,
        .operation = &service->operation,
        .finished = service_finished,
    };
    own.region->pins++;
    cm_serve_count(1);
    cm_piece_start(&service->piece);
}

static void handle_put(struct incoming *message) {
    const struct message_header *const request = &message->header;
    const size_t bytes = request->payload_bytes;
    struct region *const region = bytes > 0 ? own_region(request->arguments[0], bytes) : NULL;
    if (region == NULL) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    const struct end own = end_in(region, request->arguments[0]);
    if (own.kind == END_HOST && message->offer == NULL) {
        communication_inline_move((uintptr_t)own.address, (uintptr_t)message->data, bytes);
        cm_network_reply(request, COMM_OK, NULL, 0);
    } else {
        start_service(message, own, bytes);
    }
}

static void handle_get(struct incoming *message) {
    const struct message_header *const request = &message->header;
    const size_t bytes = request->arguments[1];
    struct region *const region =
        bytes > 0 && bytes <= PIECE_BYTES ? own_region(request->arguments[0], bytes) : NULL;
    if (region == NULL) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    const struct end own = end_in(region, request->arguments[0]);
    if (own.kind == END_HOST && bytes <= COPIED_REPLY_BYTES) {
        char copy[COPIED_REPLY_BYTES];
        cm_read_words(copy, own.address, bytes);
        cm_network_reply(request, COMM_OK, copy, bytes);
    } else {
        start_service(message, own, bytes);
    }
}

void *cm_forwarding_make(const struct message_header *request, size_t bytes) {
    struct forwarding *const forwarding = malloc(sizeof *forwarding + bytes);
    if (forwarding == NULL) {
        cm_network_reply(request, COMM_ERR_MEMORY, NULL, 0);
        return NULL;
    }
    forwarding->request = *request;
    return forwarding->copy;
}

static void forwarding_finished(struct operation *operation) {
    struct forwarding *const forwarding = CONTAINER_OF(operation, struct forwarding, copy);
    cm_network_reply(&forwarding->request, cm_operation_result(operation), NULL, 0);
    free(forwarding);
    cm_serve_count(-1);
}

void cm_forwarding_start(struct operation *operation) {
    operation->client = CLIENT_PEER;
    operation->finished = forwarding_finished;
    cm_serve_count(1);
    cm_engine_schedule(&operation->task);
}

static void handle_forward(struct incoming *message) {
    const struct message_header *const request = &message->header;
    const uint64_t dst = request->arguments[0];
    const uint64_t src = request->arguments[1];
    const size_t bytes = request->arguments[2];
    if (bytes == 0 || own_region(src, bytes) == NULL || !communication_address_is_global(dst) ||
        communication_address_locale(dst) >= (uint64_t)cm_job.size) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    struct transfer *const transfer = cm_forwarding_make(request, sizeof *transfer);
    if (transfer != NULL) {
        cm_transfer_prepare(transfer, cm_end_global(dst), cm_end_global(src), bytes);
        cm_forwarding_start(&transfer->operation);
    }
}

void cm_serve_open(void) {
    cm_network_on(MESSAGE_PUT, handle_put);
    cm_network_on(MESSAGE_GET, handle_get);
    cm_network_on(MESSAGE_FORWARD, handle_forward);
}

static bool is_idle(void *unused) {
    (void)unused;
    /* Pairs with cm_serve_count. */
    return atomic_load_explicit(&under_way, memory_order_acquire) == 0;
}

void cm_serve_drain(void) {
    cm_wait(&(const struct wait){.done = is_idle});
}
