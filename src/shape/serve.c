#include "shape/serve.h"

#include "base/job.h"
#include "routes/serve.h"
#include "routes/transfer.h"
#include "shape/host.h"
#include "shape/indices.h"
#include "shape/shipment.h"
#include "shape/wire.h"

#include <stdlib.h>

/* A get of up to this size is answered with a copy, which needs no record of its own. */
#define COPIED_REPLY_BYTES (4 * KIB)

/* A put or get that outlasts its handler. The sender's credits bound how many there are, and the
 * loans how much data they hold. */
struct service {
    struct operation operation;
    struct incoming message;
    struct region *region;
    struct loan loan;
    struct kernel kernel;
    struct completion moved;
    struct outgoing reply;
    char eager_payload[];
};

struct forwarded {
    struct shipment shipment;
    char indices[];
};

_Static_assert(offsetof(struct forwarded, shipment.operation) == 0,
               "a forwarded copy starts with it");

static bool is_put(const struct message_header *request) {
    return request->type == MESSAGE_SHAPE_PUT;
}

static size_t data_offset(const struct message_header *request) {
    return request->arguments[WIRE_SHAPE_OFFSET] + sizeof(struct shape);
}

/* The region that a request names, or NULL if that is not ours or its lengths do not add up. */
static struct region *admit(const struct message_header *request) {
    const uint64_t global = request->arguments[WIRE_ADDRESS];
    const uint64_t data_bytes = request->arguments[WIRE_DATA_BYTES];
    const bool sound =
        request->arguments[WIRE_SHAPE_OFFSET] <= PIECE_BYTES && data_bytes <= PIECE_BYTES &&
        data_offset(request) + data_bytes <= PIECE_BYTES &&
        request->payload_bytes == data_offset(request) + (is_put(request) ? data_bytes : 0) &&
        communication_address_is_global(global) &&
        communication_address_locale(global) == (uint64_t)cm_job.here;
    return sound ? cm_region_find(global) : NULL;
}

/* Reads an admitted request's shape, and checks it and its indices but not where its sides lie. */
static bool read_shape(const struct message_header *request, const char *payload,
                       struct shape *shape) {
    const uint64_t offset = request->arguments[WIRE_SHAPE_OFFSET];
    memcpy(shape, payload + offset, sizeof *shape);
    if (shape->rank > SHAPE_RANK || cm_shape_bytes(shape) == 0) {
        return false;
    }
    if (shape->index_type != NO_INDICES &&
        (!cm_index_type_is_valid(shape->index_type) || shape->rank == 0 ||
         shape->indexed_side >= SIDES || shape_index_count(shape) > offset)) {
        return false;
    }
    return wire_shape_offset(shape) == offset && cm_indices_check(shape, payload) == COMM_OK;
}

static bool lies_in(const struct shape *shape, enum side side, const struct region *region) {
    struct span span;
    return cm_shape_span(shape, side, &span) &&
           cm_region_check(region, span.start, span.bytes) == COMM_OK;
}

/* The copy between our region and `data` that a put or get asks for, if it is sound. */
static bool read_copy(const struct message_header *request, const char *payload,
                      const struct region *region, const char *data, struct shape *copy) {
    const enum side own = is_put(request) ? SIDE_DST : SIDE_SRC;
    struct shape shape;
    if (!read_shape(request, payload, &shape) || !lies_in(&shape, own, region) ||
        cm_shape_bytes(&shape) != request->arguments[WIRE_DATA_BYTES]) {
        return false;
    }
    *copy = cm_shape_packed(&shape, is_put(request) ? SIDE_SRC : SIDE_DST, data);
    copy->origins[own] += (uintptr_t)region->address - region->window.start;
    return true;
}

static struct service *service_of(struct task *task) {
    return CONTAINER_OF(task, struct service, operation.task);
}

static void release(struct task *task) {
    struct service *const service = service_of(task);
    cm_operation_result(&service->operation);
    cm_loan_return(&service->loan);
    service->region->pins--;
    free(service);
    cm_serve_count(-1);
}

static void moved(struct completion *completion, comm_status_t status) {
    struct service *const service = CONTAINER_OF(completion, struct service, moved);
    cm_operation_fail(&service->operation, status);
    cm_engine_schedule(&service->operation.task);
}

static void answer(struct task *task) {
    struct service *const service = service_of(task);
    const struct message_header *const request = &service->message.header;
    if (is_put(request) || service->operation.status != COMM_OK) {
        cm_network_reply(request, service->operation.status, NULL, 0);
        release(task);
        return;
    }
    const struct buffer data = {cm_loan_buffer(&service->loan) + data_offset(request),
                                request->arguments[WIRE_DATA_BYTES], false};
    task->run = release;
    cm_network_reply_with(request, &service->reply, data, &service->moved);
}

static void apply(struct task *task) {
    struct service *const service = service_of(task);
    const struct message_header *const request = &service->message.header;
    const char *const payload = cm_loan_buffer(&service->loan);
    struct shape copy;
    if (service->operation.status != COMM_OK ||
        !read_copy(request, payload, service->region, payload + data_offset(request), &copy)) {
        cm_operation_fail(&service->operation, COMM_ERR_BOUNDS);
        answer(task);
    } else if (service->region->descriptor.on_gpu) {
        task->run = answer;
        service->kernel = (struct kernel){.shape = copy,
                                          .indices = payload,
                                          .device = service->region->device,
                                          .operation = &service->operation,
                                          .then = task};
        cm_kernel_start(&service->kernel);
    } else {
        cm_shape_copy_unlocked(copy, payload);
        answer(task);
    }
}

static void receive(struct task *task) {
    struct service *const service = service_of(task);
    const struct buffer into = {cm_loan_buffer(&service->loan),
                                service->message.header.payload_bytes, false};
    if (into.address == NULL) {
        /* An offer that has been taken can only be accepted. */
        cm_fatal("no memory to serve another locale's copy; ending the job");
    }
    task->run = apply;
    if (service->message.offer != NULL) {
        cm_network_accept_served(&service->message, into, &service->moved);
    } else {
        memcpy(into.address, service->eager_payload, into.bytes);
        apply(task);
    }
}

static void start_service(struct incoming *message, struct region *region) {
    const struct message_header *const request = &message->header;
    const size_t eager_bytes = message->offer == NULL ? request->payload_bytes : 0;
    struct service *const service = malloc(sizeof *service + eager_bytes);
    if (service == NULL) {
        cm_network_reply(request, COMM_ERR_MEMORY, NULL, 0);
        return;
    }
    *service = (struct service){
        .operation = {.task.run = receive, .client = CLIENT_PEER},
        .message = {.header = *request, .offer = message->offer},
        .region = region,
        .loan = {.bytes = data_offset(request) + request->arguments[WIRE_DATA_BYTES],
                 .use = STAGING_SERVING,
                 .peer = request->source,
                 .pinned = region->descriptor.on_gpu,
                 .then = &service->operation.task},
        .moved.done = moved,
    };
    message->offer = NULL;
    if (eager_bytes > 0) {
        memcpy(service->eager_payload, message->data, eager_bytes);
    }
    region->pins++;
    cm_serve_count(1);
    if (cm_loan_take(&service->loan)) {
        cm_engine_schedule(&service->operation.task);
    }
}

static void serve_at_once(const struct incoming *message, const struct region *region) {
    const struct message_header *const request = &message->header;
    const char *const payload = message->data;
    char reply[COPIED_REPLY_BYTES];
    struct shape copy;
    if (!read_copy(request, payload, region,
                   is_put(request) ? payload + data_offset(request) : reply, &copy)) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    cm_shape_simplify(&copy);
    cm_shape_copy_host(&copy, payload);
    cm_network_reply(request, COMM_OK, reply,
                     is_put(request) ? 0 : request->arguments[WIRE_DATA_BYTES]);
}

static void handle_put_or_get(struct incoming *message) {
    const struct message_header *const request = &message->header;
    struct region *const region = admit(request);
    if (region == NULL) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
    } else if (!region->descriptor.on_gpu && message->offer == NULL &&
               (is_put(request) || request->arguments[WIRE_DATA_BYTES] <= COPIED_REPLY_BYTES)) {
        serve_at_once(message, region);
    } else {
        start_service(message, region);
    }
}

static void handle_forward(struct incoming *message) {
    const struct message_header *const request = &message->header;
    const struct region *const region = admit(request);
    struct shape shape;
    struct span dst;
    if (region == NULL || !read_shape(request, message->data, &shape) ||
        !lies_in(&shape, SIDE_SRC, region) || !cm_shape_span(&shape, SIDE_DST, &dst) ||
        !communication_address_is_global(dst.start) ||
        communication_address_locale(dst.start) >= (uint64_t)cm_job.size) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    const size_t index_bytes = shape_index_bytes(&shape);
    struct forwarded *const copy = cm_forwarding_make(request, sizeof *copy + index_bytes);
    if (copy == NULL) {
        return;
    }
    memcpy(copy->indices, message->data, index_bytes);
    const struct end ends[SIDES] = {cm_end_global(shape.origins[SIDE_DST]),
                                    cm_end_global(shape.origins[SIDE_SRC])};
    cm_shipment_prepare(&copy->shipment, &shape, ends,
                        (struct end){.kind = END_HOST, .address = copy->indices});
    cm_forwarding_start(&copy->shipment.operation);
}

void cm_shapes_open(void) {
    cm_network_on(MESSAGE_SHAPE_PUT, handle_put_or_get);
    cm_network_on(MESSAGE_SHAPE_GET, handle_put_or_get);
    cm_network_on(MESSAGE_SHAPE_FORWARD, handle_forward);
}
