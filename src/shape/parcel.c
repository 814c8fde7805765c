#include "shape/parcel.h"

#include "base/job.h"
#include "routes/move.h"
#include "shape/host.h"
#include "shape/wire.h"

static char *indices_of(const struct parcel *parcel) {
    return cm_loan_buffer(&parcel->loan);
}

static char *description_of(const struct parcel *parcel) {
    return indices_of(parcel) + wire_shape_offset(&parcel->box);
}

static char *data_of(const struct parcel *parcel) {
    return description_of(parcel) + sizeof(struct shape);
}

static void finish(struct parcel *parcel) {
    cm_loan_return(&parcel->loan);
    parcel->finished(parcel);
}

static void advance(struct task *task) {
    struct parcel *const parcel = CONTAINER_OF(task, struct parcel, task);
    (parcel->operation->status == COMM_OK ? parcel->next : finish)(parcel);
}

static void answered(struct task *task) {
    struct parcel *const parcel = CONTAINER_OF(task, struct parcel, task);
    const struct request *const request = &parcel->request;
    comm_status_t status = cm_network_result(request);
    if (status == COMM_OK && request->reply_bytes != request->reply.bytes) {
        status = EXPLAIN(COMM_ERR_SYSTEM, "locale %d sent %zu bytes of a shape, not %zu",
                         request->locale, request->reply_bytes, request->reply.bytes);
    }
    cm_operation_fail(parcel->operation, status);
    task->run = advance;
    advance(task);
}

/* Sends `shape` to the owner of one of its sides. */
static void ask(struct parcel *parcel, enum message_type type, const struct shape *shape,
                enum side side, void *reply) {
    const size_t offset = wire_shape_offset(shape);
    const size_t index_bytes = shape_index_bytes(shape);
    const size_t data_bytes = type == MESSAGE_SHAPE_FORWARD ? 0 : cm_shape_bytes(shape);
    char *const payload = description_of(parcel) - offset;
    memset(payload + index_bytes, 0, offset - index_bytes);
    memcpy(payload + offset, shape, sizeof *shape);
    const bool put = type == MESSAGE_SHAPE_PUT;
    parcel->task.run = answered;
    parcel->request = (struct request){
        .message.header = {.type = (uint8_t)type,
                           .arguments = {[WIRE_SHAPE_OFFSET] = offset,
                                         [WIRE_DATA_BYTES] = data_bytes,
                                         [WIRE_ADDRESS] = shape->origins[side]}},
        .message.payload = {payload, offset + sizeof *shape + (put ? data_bytes : 0), false},
        .locale = parcel->ends[side].region->locale,
        .reply = {reply, put ? 0 : data_bytes, false},
        .then = &parcel->task,
    };
    cm_network_request(&parcel->request);
}

/* Copies a shape that has a side in a mapped end. */
static void copy_here(struct parcel *parcel, struct shape shape, const struct end *end) {
    if (end->kind != END_GPU) {
        cm_shape_copy_unlocked(shape, indices_of(parcel));
        advance(&parcel->task);
        return;
    }
    parcel->kernel = (struct kernel){.shape = shape,
                                     .indices = indices_of(parcel),
                                     .device = end->device,
                                     .alone = parcel->alone,
                                     .operation = parcel->operation,
                                     .then = &parcel->task};
    cm_kernel_start(&parcel->kernel);
}

static void empty(struct parcel *parcel) {
    const struct end *const dst = &parcel->ends[SIDE_DST];
    parcel->next = finish;
    if (dst->kind == END_REMOTE) {
        const struct shape shape = cm_shape_packed(&parcel->box, SIDE_SRC, NULL);
        ask(parcel, MESSAGE_SHAPE_PUT, &shape, SIDE_DST, NULL);
    } else {
        copy_here(parcel, cm_shape_packed(&parcel->box, SIDE_SRC, data_of(parcel)), dst);
    }
}

static void fill(struct parcel *parcel) {
    const struct shape *const box = &parcel->box;
    const struct end *const src = &parcel->ends[SIDE_SRC];
    parcel->next = finish;
    if (parcel->carriage == CARRY_FORWARDED) {
        ask(parcel, MESSAGE_SHAPE_FORWARD, box, SIDE_SRC, NULL);
    } else if (parcel->carriage == CARRY_ON_DEVICE) {
        copy_here(parcel, *box, src);
    } else if (src->kind == END_REMOTE) {
        const struct shape shape = cm_shape_packed(box, SIDE_DST, NULL);
        const bool in_place =
            parcel->ends[SIDE_DST].kind == END_HOST && cm_shape_is_packed(box, SIDE_DST);
        parcel->next = in_place ? finish : empty;
        ask(parcel, MESSAGE_SHAPE_GET, &shape, SIDE_SRC,
            in_place ? (char *)(uintptr_t)box->origins[SIDE_DST] : data_of(parcel));
    } else {
        parcel->next = empty;
        copy_here(parcel, cm_shape_packed(box, SIDE_DST, data_of(parcel)), src);
    }
}

static void indices_fetched(struct piece *piece) {
    advance(&CONTAINER_OF(piece, struct parcel, piece)->task);
}

static void fetch_indices(struct parcel *parcel) {
    const size_t bytes = shape_index_bytes(&parcel->box);
    if (indices_of(parcel) == NULL) {
        cm_operation_fail(parcel->operation,
                          EXPLAIN(COMM_ERR_MEMORY, "no memory to go on with a copy"));
        finish(parcel);
        return;
    }
    if (parcel->indices.kind != END_GPU) {
        if (bytes > 0) {
            cm_move_unlocked(indices_of(parcel), parcel->indices.address, bytes);
        }
        fill(parcel);
        return;
    }
    /* A parcel that holds a staging buffer never waits for a second one. */
    parcel->next = fill;
    parcel->piece = (struct piece){
        .dst = {.kind = parcel->loan.pinned ? END_PINNED : END_HOST, .address = indices_of(parcel)},
        .src = parcel->indices,
        .bytes = bytes,
        .staged = !parcel->loan.pinned,
        .use = STAGING_LOCAL,
        .peer = cm_job.here,
        .alone = parcel->alone,
        .operation = parcel->operation,
        .finished = indices_fetched,
    };
    cm_piece_start(&parcel->piece);
}

static int32_t peer_of(const struct parcel *parcel) {
    const struct end *const src = &parcel->ends[SIDE_SRC];
    const struct end *const end = src->kind == END_REMOTE ? src : &parcel->ends[SIDE_DST];
    return end->kind == END_REMOTE ? end->region->locale : cm_job.here;
}

void cm_parcel_start(struct parcel *parcel) {
    const enum end_kind dst = parcel->ends[SIDE_DST].kind;
    const enum end_kind src = parcel->ends[SIDE_SRC].kind;
    const size_t data_bytes = parcel->carriage == CARRY_PACKED ? cm_shape_bytes(&parcel->box) : 0;
    parcel->task.run = advance;
    parcel->next = fetch_indices;
    parcel->loan = (struct loan){
        .bytes = wire_shape_offset(&parcel->box) + sizeof(struct shape) + data_bytes,
        /* A forwarded parcel waits for a peer's outgoing buffers, so it must not hold ours. */
        .use = (dst == END_REMOTE) != (src == END_REMOTE) ? STAGING_OUTGOING : STAGING_LOCAL,
        .peer = peer_of(parcel),
        .pinned = dst == END_GPU || src == END_GPU,
        .then = &parcel->task,
    };
    if (cm_loan_take(&parcel->loan)) {
        cm_engine_schedule(&parcel->task);
    }
}
