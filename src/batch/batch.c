#include "batch/batch.h"

#include "base/job.h"

#include <inttypes.h>
#include <stdlib.h>

static struct batch *batch_of(struct task *task) {
    return CONTAINER_OF(task, struct batch, operation.task);
}

/* ---- Filling ---- */

struct batch_key cm_batch_key_of_copy(const struct place *dst, const struct place *src) {
    if (dst->address != NULL && src->address != NULL) {
        return (struct batch_key){BATCH_LOCAL, cm_job.here, 0};
    }
    if (dst->address != NULL || src->address != NULL) {
        return (struct batch_key){BATCH_REMOTE, (dst->address == NULL ? dst : src)->reach.locale,
                                  0};
    }
    return (struct batch_key){BATCH_RELAY, src->reach.locale, dst->reach.locale};
}

struct batch_key cm_batch_key_of_atomic(const struct place *target) {
    return place_is_host(target) || target->reach.locale == cm_job.here
               ? (struct batch_key){BATCH_LOCAL, cm_job.here, 0}
               : (struct batch_key){BATCH_REMOTE, target->reach.locale, 0};
}

static bool has_room(const struct batch *batch, struct batch_room wanted) {
    return batch->used.wire_bytes + wanted.wire_bytes <= batch->room.wire_bytes &&
           batch->used.result_bytes + wanted.result_bytes <= batch->room.result_bytes &&
           batch->used.moves + wanted.moves <= batch->room.moves;
}

static char *take_wire(struct batch *batch, size_t bytes) {
    batch->used.wire_bytes += bytes;
    return batch->wire + batch->used.wire_bytes - bytes;
}

static void add_before(struct batch *batch, struct move move) {
    batch->moves[batch->moves_before++] = move;
    batch->used.moves++;
}

static inline void add_after(struct batch *batch, struct move move) {
    batch->moves[batch->room.moves - 1 - (batch->used.moves++ - batch->moves_before)] = move;
}

static struct move copy_move(char *dst, int dst_device, const char *src, int src_device,
                             size_t bytes) {
    return (struct move){.dst = dst,
                         .src = src,
                         .bytes = (uint16_t)bytes,
                         .operation = COMM_DETAIL_MOVE_COPY,
                         .dst_device = (int8_t)dst_device,
                         .src_device = (int8_t)src_device};
}

static inline char *gather(struct batch *batch, const char *src, int device, size_t bytes) {
    char *const data = take_wire(batch, bytes);
    if (device < 0) {
        communication_inline_move((uintptr_t)data, (uintptr_t)src, bytes);
    } else {
        add_before(batch, copy_move(data, -1, src, device, bytes));
    }
    return data;
}

static inline void expect_result(struct batch *batch, char *dst, int device, size_t bytes) {
    const char *const data = batch->results + sizeof(struct outcome) + batch->used.result_bytes + 1;
    add_after(batch, copy_move(dst, device, data, -1, bytes));
    batch->used.result_bytes += 1 + bytes;
}

static bool add_local_copy(struct batch *batch, const struct place *dst, const struct place *src,
                           size_t bytes) {
    const uintptr_t distance = (uintptr_t)dst->address - (uintptr_t)src->address;
    const bool direct = src->device >= 0 && (dst->device < 0 || dst->device == src->device) &&
                        distance >= bytes && -distance >= bytes;
    if (!has_room(batch, (struct batch_room){direct ? 0 : bytes, 0, 2})) {
        return false;
    }
    if (direct) {
        add_before(batch, copy_move(dst->address, dst->device, src->address, src->device, bytes));
    } else {
        add_after(batch, copy_move(dst->address, dst->device,
                                   gather(batch, src->address, src->device, bytes), -1, bytes));
    }
    return true;
}

bool cm_batch_add_put(struct batch *batch, uint64_t dst, const char *src, int device,
                      size_t bytes) {
    if (!has_room(batch, (struct batch_room){8 + bytes, 0, device >= 0})) {
        return false;
    }
    struct entry entry = {communication_address_offset(dst), ENTRY_PUT, (unsigned)bytes};
    const struct entry last = batch->last_put != NULL ? entry_read(batch->last_put) : entry;
    /* A merged put keeps each word in it whole only if it starts and ends on a word's boundary. */
    const size_t word = bytes == 2 || bytes == 4 || bytes == 8 ? bytes : 1;
    batch->widest_word = larger(batch->widest_word, word);
    if (batch->last_put != NULL && last.offset + last.detail == entry.offset &&
        ((last.offset | (last.detail + bytes)) & (batch->widest_word - 1)) == 0) {
        entry = (struct entry){last.offset, ENTRY_PUT, last.detail + entry.detail};
    } else {
        batch->last_put = take_wire(batch, 8);
        batch->widest_word = word;
    }
    entry_write(batch->last_put, entry);
    gather(batch, src, device, bytes);
    return true;
}

bool cm_batch_add_get(struct batch *batch, char *dst, int device, uint64_t src, size_t bytes) {
    if (!has_room(batch, (struct batch_room){8, 1 + bytes, 1})) {
        return false;
    }
    batch->last_put = NULL;
    entry_write(take_wire(batch, 8),
                (struct entry){communication_address_offset(src), ENTRY_GET, (unsigned)bytes});
    expect_result(batch, dst, device, bytes);
    return true;
}

static bool add_relayed(struct batch *batch, uint64_t dst, uint64_t src, size_t bytes) {
    if (!has_room(batch, (struct batch_room){sizeof(struct relayed_copy), 0, 0}) ||
        batch->used.wire_bytes == BATCH_MOVES * sizeof(struct relayed_copy) ||
        batch->relayed_bytes + 8 + bytes > BATCH_BYTES) {
        return false;
    }
    batch->relayed_bytes += 8 + bytes;
    *(struct relayed_copy *)take_wire(batch, sizeof(struct relayed_copy)) =
        (struct relayed_copy){dst, src, (uint16_t)bytes};
    return true;
}

bool cm_batch_add_copy(struct batch *batch, const struct place *dst, const struct place *src,
                       size_t bytes) {
    switch (batch->key.kind) {
    case BATCH_LOCAL:
        return add_local_copy(batch, dst, src, bytes);
    case BATCH_RELAY:
        return add_relayed(batch, dst->global, src->global, bytes);
    default:
        return dst->address == NULL
                   ? cm_batch_add_put(batch, dst->global, src->address, src->device, bytes)
                   : cm_batch_add_get(batch, dst->address, dst->device, src->global, bytes);
    }
}

static bool add_local_atomic(struct batch *batch, const struct place *target,
                             const struct word_update *update, const struct place *old) {
    const size_t size = communication_type_size(update->type);
    const bool by_wire = old != NULL && old->device >= 0 && old->device != target->device;
    if (!has_room(batch, (struct batch_room){by_wire ? size : 0, 0, 2})) {
        return false;
    }
    struct move move = copy_move(NULL, -1, target->address, target->device, size);
    if (by_wire) {
        move.dst = take_wire(batch, size);
        add_after(batch, copy_move(old->address, old->device, move.dst, -1, size));
    } else if (old != NULL) {
        move.dst = old->address;
        move.dst_device = (int8_t)old->device;
    }
    move.operation = (uint8_t)update->operation;
    move.type = (uint8_t)update->type;
    move.operand = update->operand;
    move.expected = update->expected;
    add_before(batch, move);
    return true;
}

bool cm_batch_add_remote_atomic(struct batch *batch, uint64_t target,
                                const struct word_update *update, const struct place *old) {
    const size_t size = communication_type_size(update->type);
    const size_t values = atomic_values(update->operation);
    if (!has_room(batch, (struct batch_room){8 + values * size, old != NULL ? 1 + size : 0,
                                             old != NULL})) {
        return false;
    }
    batch->last_put = NULL;
    entry_write(take_wire(batch, 8),
                (struct entry){communication_address_offset(target), (unsigned)update->operation,
                               (unsigned)update->type | (old != NULL ? ENTRY_FETCHES : 0) |
                                   (update->after_all ? ENTRY_AFTER_ALL : 0)});
    for (size_t i = 0; i < values; i++) {
        communication_word_write((uintptr_t)take_wire(batch, size), size,
                                 i == 0 ? update->operand : update->expected);
    }
    if (old != NULL) {
        expect_result(batch, old->address, old->device, size);
    }
    return true;
}

bool cm_batch_add_atomic(struct batch *batch, const struct place *target,
                         const struct word_update *update, const struct place *old) {
    return batch->key.kind == BATCH_LOCAL
               ? add_local_atomic(batch, target, update, old)
               : cm_batch_add_remote_atomic(batch, target->global, update, old);
}

/* ---- Running ---- */

static bool next_before(struct execution *execution, struct move *move) {
    struct batch *const batch = CONTAINER_OF(execution, struct batch, execution);
    if (batch->moves_done == batch->moves_before) {
        return false;
    }
    *move = batch->moves[batch->moves_done++];
    return true;
}

static bool next_after(struct execution *execution, struct move *move) {
    struct batch *const batch = CONTAINER_OF(execution, struct batch, execution);
    while (batch->moves_done < batch->used.moves) {
        *move = batch->moves[batch->room.moves - 1 - (batch->moves_done++ - batch->moves_before)];
        if (batch->key.kind == BATCH_LOCAL || move->src[-1] != 0) {
            return true;
        }
    }
    return false;
}

static void finish(struct task *task) {
    struct batch *const batch = batch_of(task);
    cm_execution_unpin(&batch->execution);
    cm_operation_finish(&batch->operation);
}

static void deliver(struct batch *batch) {
    batch->operation.task.run = finish;
    batch->execution.next = next_after;
    cm_execute(&batch->execution);
}

static comm_status_t explain_outcome(const struct batch *batch) {
    struct outcome outcome;
    memcpy(&outcome, batch->results, sizeof outcome);
    if (outcome.status == COMM_ERR_BOUNDS) {
        return EXPLAIN(COMM_ERR_BOUNDS,
                       "a batch reached for %#" PRIx64 ", which its owner does not share; keep "
                       "memory allocated or exposed until the fence",
                       outcome.global);
    }
    const bool known = outcome.status <= 0 && outcome.status >= COMM_ERR_UNSUPPORTED;
    return cm_network_result(&(const struct request){
        .locale = batch->key.locale, .status = known ? outcome.status : COMM_ERR_SYSTEM});
}

static void answered(struct task *task) {
    struct batch *const batch = batch_of(task);
    const struct request *const request = &batch->request;
    cm_operation_fail(&batch->operation, cm_network_result(request));
    if (request->status != COMM_OK ||
        (request->reply_bytes == 0 && batch->used.result_bytes == 0)) {
        finish(task);
    } else if (request->reply_bytes != request->reply.bytes) {
        cm_operation_fail(&batch->operation, EXPLAIN(COMM_ERR_SYSTEM, "locale %d garbled its reply",
                                                     batch->key.locale));
        finish(task);
    } else {
        cm_operation_fail(&batch->operation, explain_outcome(batch));
        deliver(batch);
    }
}

bool cm_batch_request(struct request *request) {
    cm_network_request_counted(request);
    return !job_may_map(request->locale);
}

static void gathered(struct task *task) {
    struct batch *const batch = batch_of(task);
    const enum batch_kind kind = batch->key.kind;
    if (batch->operation.status != COMM_OK ||
        (kind != BATCH_LOCAL && batch->used.wire_bytes == 0)) {
        finish(task);
    } else if (kind == BATCH_LOCAL) {
        deliver(batch);
    } else {
        task->run = answered;
        batch->request = (struct request){
            .message = {.header = {.type = kind == BATCH_RELAY ? MESSAGE_RELAY : MESSAGE_BATCH,
                                   .stream = kind == BATCH_BEHIND ? STREAM_BEHIND : STREAM_NONE,
                                   .arguments = {batch->unhurried ? BATCH_UNHURRIED : 0,
                                                 batch->used.result_bytes}},
                        .payload = {.address = batch->wire, .bytes = batch->used.wire_bytes}},
            .locale = batch->key.locale,
            .reply = {.address = batch->results,
                      .bytes = sizeof(struct outcome) + batch->used.result_bytes},
            .then = task,
        };
        if (kind != BATCH_REMOTE) {
            cm_network_request(&batch->request);
        } else if (cm_batch_request(&batch->request)) {
            batch->operation.lined_up = true;
            if (batch->pending.record != NULL) {
                cm_pending_line_up(&batch->pending);
            }
        }
    }
}

static void start(struct task *task) {
    struct batch *const batch = batch_of(task);
    task->run = gathered;
    batch->execution.next = next_before;
    cm_execute(&batch->execution);
}

size_t cm_batch_footprint(struct batch_room room) {
    return sizeof(struct batch) + room.moves * sizeof(struct move) + room.wire_bytes +
           sizeof(struct outcome) + room.result_bytes;
}

struct batch_room cm_batch_room_for_one(size_t bytes) {
    return (struct batch_room){8 + bytes + 3 * 8, 1 + 8, 2};
}

struct batch *cm_batch_create(struct batch_key key, struct batch_room room) {
    return cm_batch_create_in(malloc(cm_batch_footprint(room)), key, room);
}

struct batch *cm_batch_create_in(void *memory, struct batch_key key, struct batch_room room) {
    struct batch *const batch = memory;
    if (batch == NULL) {
        return EXPLAIN(NULL, "no memory for a batch");
    }
    *batch = (struct batch){
        .operation = {.task.run = start, .nearby = key.kind == BATCH_LOCAL},
        .key = key,
        .room = room,
        .moves = (struct move *)(batch + 1),
        .execution = {.operation = &batch->operation, .then = &batch->operation.task},
    };
    batch->wire = (char *)(batch->moves + room.moves);
    batch->results = batch->wire + room.wire_bytes;
    return batch;
}

static void pass_result_on(struct operation *operation) {
    struct batch *const batch = CONTAINER_OF(operation, struct batch, operation);
    struct operation *const parent = batch->parent;
    cm_operation_fail(parent, cm_operation_result(operation));
    free(batch);
    cm_operation_finish(parent);
}

void cm_batch_start_for(struct batch *batch, struct operation *parent) {
    batch->parent = parent;
    batch->operation.finished = pass_result_on;
    cm_engine_schedule(&batch->operation.task);
}
