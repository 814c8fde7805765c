#include "routes/transfer.h"

#include "base/job.h"
#include "gpu/devices.h"
#include "memory/plain.h"
#include "routes/move.h"

#include <stdlib.h>

/* Pieces of one transfer on the network at once: enough to hide each one's handshake. */
#define NETWORK_DEPTH 4

struct end cm_end_global(uint64_t global) {
    return (struct end){.kind = END_REMOTE, .device = -1, .address = (char *)(uintptr_t)global};
}

comm_status_t cm_end_of(const void *pointer, struct end *end) {
    *end = cm_end_global((uintptr_t)pointer);
    if (communication_address_is_global((uintptr_t)pointer)) {
        return COMM_OK;
    }
    const comm_status_t status = cm_plain_device(pointer, &end->device);
    end->kind = end->device >= 0 ? END_GPU : END_HOST;
    return status;
}

comm_status_t cm_end_resolve(struct end *end, struct attaching *attaching, uint64_t global,
                             size_t bytes) {
    const comm_status_t status = cm_attach(attaching, global, bytes);
    if (status != COMM_OK) {
        return status;
    }
    end->region = attaching->region;
    if (end->region->address != NULL) {
        *end = end_in(end->region, global);
    }
    return COMM_OK;
}

void cm_ends_release(const struct attaching attaching[2]) {
    for (size_t i = 0; i < 2; i++) {
        if (attaching[i].region != NULL) {
            attaching[i].region->pins--;
        }
    }
}

static struct transfer *transfer_of(struct task *task) {
    return CONTAINER_OF(task, struct transfer, operation.task);
}

static void finish(struct transfer *transfer) {
    cm_ends_release(transfer->attaching);
    cm_operation_finish(&transfer->operation);
}

static struct end end_at(struct end end, size_t skip) {
    end.address = (char *)((uintptr_t)end.address + skip);
    return end;
}

static void issue_pieces(struct transfer *transfer);

static void piece_finished(struct piece *piece) {
    struct transfer *const transfer = CONTAINER_OF(piece->operation, struct transfer, operation);
    free(piece);
    transfer->in_flight--;
    issue_pieces(transfer);
}

/* A short piece travels eagerly, through host memory; and UCX calls the runtime itself. It is told
 * that the memory is the device's, to register and export, which managed memory and imports are
 * not. */
bool cm_end_suits_network(const struct end *end, size_t bytes) {
    const struct region *const region = end->region;
    if (bytes <= EAGER_BYTES || (region != NULL && region->locale != cm_job.here) ||
        cm_work_is_hazardous(end->device)) {
        return false;
    }
    return (region != NULL && !region->descriptor.exposed) || cm_plain_stays_on_gpu(end->address);
}

static bool must_stage(const struct transfer *transfer, size_t bytes) {
    const struct end *const local =
        transfer->dst.kind == END_REMOTE ? &transfer->src : &transfer->dst;
    return local->kind == END_GPU &&
           (transfer->operation.client == CLIENT_DEPUTY || !cm_end_suits_network(local, bytes));
}

static void issue_pieces(struct transfer *transfer) {
    const bool remote = transfer->dst.kind == END_REMOTE || transfer->src.kind == END_REMOTE;
    while (transfer->in_flight < transfer->depth && transfer->bytes_issued < transfer->bytes &&
           transfer->operation.status == COMM_OK) {
        struct piece *const piece = malloc(sizeof *piece);
        if (piece == NULL) {
            cm_operation_fail(&transfer->operation,
                              EXPLAIN(COMM_ERR_MEMORY, "no memory to go on with a copy"));
            break;
        }
        const size_t left = transfer->bytes - transfer->bytes_issued;
        piece->bytes = smaller(left, transfer->piece_bytes);
        const size_t skip = transfer->backwards ? left - piece->bytes : transfer->bytes_issued;
        piece->dst = end_at(transfer->dst, skip);
        piece->src = end_at(transfer->src, skip);
        piece->staged = transfer->staged || (remote && must_stage(transfer, piece->bytes));
        piece->use = remote ? STAGING_OUTGOING : STAGING_LOCAL;
        piece->peer = transfer->peer;
        piece->alone = transfer->depth == 1 || piece->bytes == transfer->bytes;
        piece->whole_bytes = transfer->bytes;
        piece->whole_words = transfer->whole_words;
        piece->operation = &transfer->operation;
        piece->finished = piece_finished;
        transfer->bytes_issued += piece->bytes;
        transfer->in_flight++;
        cm_piece_start(piece);
    }
    if (transfer->in_flight == 0) {
        finish(transfer);
    }
}

static void plan_network(struct transfer *transfer) {
    const bool put = transfer->dst.kind == END_REMOTE;
    const struct end *const local = put ? &transfer->src : &transfer->dst;
    const struct end *const remote = put ? &transfer->dst : &transfer->src;
    transfer->peer = (int32_t)communication_address_locale((uintptr_t)remote->address);
    transfer->staged = local->kind == END_GPU && !cm_network_takes_gpu_memory(transfer->peer);
    transfer->piece_bytes = PIECE_BYTES;
    transfer->depth = NETWORK_DEPTH;
}

/* The runtime's copy is a memcpy, so overlapping ranges go piece by piece, starting at the end
 * that is overwritten first. */
static void plan_gpu_to_gpu(struct transfer *transfer) {
    const uintptr_t dst = (uintptr_t)transfer->dst.address;
    const uintptr_t src = (uintptr_t)transfer->src.address;
    const size_t distance = dst > src ? dst - src : src - dst;
    const bool two_cards = transfer->dst.device != transfer->src.device;
    const bool shuns =
        two_cards && (cm_work_shuns_runtime(&transfer->operation, transfer->src.device) ||
                      cm_work_shuns_runtime(&transfer->operation, transfer->dst.device));
    if (two_cards && !shuns) {
        cm_engine_unlock();
        cm_gpu_connect(transfer->src.device, transfer->dst.device);
        cm_engine_lock();
    }
    transfer->staged = distance < smaller(transfer->bytes, PIECE_BYTES) ||
                       (shuns && cm_device_for_span(&transfer->dst, &transfer->src) < 0);
    transfer->piece_bytes = transfer->staged ? PIECE_BYTES : distance;
    transfer->backwards = dst > src;
    transfer->bytes_issued = distance == 0 ? transfer->bytes : 0;
    transfer->depth = 1;
}

static bool is_pinned(const struct end *host, size_t bytes, int device) {
    if (!cm_work_is_hazardous(device)) {
        return cm_plain_is_pinned(host->address, bytes);
    }
    cm_engine_unlock();
    const bool pinned = cm_plain_is_pinned(host->address, bytes);
    cm_engine_lock();
    return pinned;
}

/* The runtime would block on pageable memory, so that goes through our own pinned buffers. */
static void plan_host_and_gpu(struct transfer *transfer) {
    struct end *const host = transfer->dst.kind == END_GPU ? &transfer->src : &transfer->dst;
    const int device = (transfer->dst.kind == END_GPU ? &transfer->dst : &transfer->src)->device;
    transfer->staged = cm_work_shuns_runtime(&transfer->operation, device) ||
                       !is_pinned(host, transfer->bytes, device);
    host->kind = transfer->staged ? END_HOST : END_PINNED;
    transfer->piece_bytes = transfer->staged ? PIECE_BYTES : transfer->bytes;
    transfer->depth = STAGES_PER_USE;
}

static void forwarded(struct task *task) {
    struct transfer *const transfer = transfer_of(task);
    cm_operation_fail(&transfer->operation, cm_network_result(&transfer->forward));
    finish(transfer);
}

/* The source's owner makes the copy, so that the bytes travel once. */
static void forward(struct transfer *transfer, uint64_t dst, uint64_t src) {
    transfer->operation.task.run = forwarded;
    transfer->forward = (struct request){
        .message.header = {.type = MESSAGE_FORWARD, .arguments = {dst, src, transfer->bytes}},
        .locale = transfer->src.region->locale,
        .then = &transfer->operation.task,
    };
    cm_network_request(&transfer->forward);
}

static bool is_peers(const struct end *end) {
    return end->region != NULL && end->region->locale != cm_job.here;
}

const char *cm_route_name(enum route route) {
    static const char *const names[ROUTES] = {"memcpy", "gpu-local", "shared-memory", "gpu-ipc",
                                              "network"};
    return names[route];
}

static const char *route_name(const struct end *dst, const struct end *src) {
    return cm_route_name(route_of_both(route_of_end(dst->kind, is_peers(dst)),
                                       route_of_end(src->kind, is_peers(src))));
}

static uint64_t global_of(const struct end *end) {
    return end->kind == END_REMOTE
               ? (uintptr_t)end->address
               : end->region->window.start + (uint64_t)(end->address - end->region->address);
}

static void run_route(struct transfer *transfer) {
    const struct end *const dst = &transfer->dst;
    const struct end *const src = &transfer->src;
    const bool remote = dst->kind == END_REMOTE || src->kind == END_REMOTE;
    transfer->operation.nearby = !remote;
    /* Two regions of one locale can be the same memory, which only their owner can tell. */
    if (remote && is_peers(dst) && is_peers(src) &&
        (dst->kind == src->kind || dst->region->locale == src->region->locale)) {
        forward(transfer, global_of(dst), global_of(src));
        return;
    }
    if (remote) {
        plan_network(transfer);
    } else if (dst->kind == END_GPU && src->kind == END_GPU) {
        plan_gpu_to_gpu(transfer);
    } else if (dst->kind == END_GPU || src->kind == END_GPU) {
        plan_host_and_gpu(transfer);
    } else {
        cm_move_unlocked(dst->address, src->address, transfer->bytes);
        transfer->bytes_issued = transfer->bytes;
    }
    issue_pieces(transfer);
}

static comm_status_t resolve_end(struct end *end, struct attaching *attaching, size_t bytes) {
    return end_is_resolved(end) ? COMM_OK
                                : cm_end_resolve(end, attaching, (uintptr_t)end->address, bytes);
}

static void resolve(struct task *task) {
    struct transfer *const transfer = transfer_of(task);
    comm_status_t status = resolve_end(&transfer->dst, &transfer->attaching[0], transfer->bytes);
    if (status == COMM_OK) {
        status = resolve_end(&transfer->src, &transfer->attaching[1], transfer->bytes);
    }
    if (status == ATTACH_PENDING) {
        return;
    }
    cm_operation_fail(&transfer->operation, status);
    transfer->route = status == COMM_OK ? route_name(&transfer->dst, &transfer->src) : NULL;
    if (status != COMM_OK || transfer->resolve_only) {
        finish(transfer);
    } else {
        run_route(transfer);
    }
}

void cm_transfer_prepare(struct transfer *transfer, struct end dst, struct end src, size_t bytes) {
    struct task *const task = &transfer->operation.task;
    *transfer = (struct transfer){.operation = {.task.run = resolve, .client = client_here()},
                                  .dst = dst,
                                  .src = src,
                                  .bytes = bytes,
                                  .attaching = {{.then = task}, {.then = task}}};
}
