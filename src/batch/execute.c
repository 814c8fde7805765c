#include "batch/execute.h"

#include "gpu/runtime.h"
#include "network/message.h"

#include <communication/detail/atomic.h>

#define MAX_MOVES 8192
#define ORDER_SLOTS 8192
#define LINE_BYTES 64
#define DATA_BYTES (440 * KIB)

/* A staging buffer, as an execution uses it. */
struct stage {
    struct communication_move moves[MAX_MOVES];
    /* Results that go on to pageable memory after the kernel. */
    struct {
        char *dst;
        uint32_t position;
        uint32_t bytes;
    } returns[MAX_MOVES];
    /* A hash table of the bytes that in-order copies write, by line. One batch cannot fill it. */
    struct {
        uintptr_t line;
        uint64_t bytes;
    } written[ORDER_SLOTS];
    char data[DATA_BYTES];
};

_Static_assert(sizeof(struct stage) <= PIECE_BYTES, "it fits a staging buffer");

bool cm_execution_pin(struct execution *execution, struct region *region) {
    if (cm_extents_find(&execution->pinned, (uintptr_t)region, 1) != NULL) {
        return true;
    }
    if (!cm_extents_add(&execution->pinned, (uintptr_t)region, 1, region)) {
        return EXPLAIN(false, "no memory to carry out a batch");
    }
    region->pins++;
    return true;
}

void cm_execution_unpin(struct execution *execution) {
    for (const struct extent *entry = NULL; (entry = execution->pinned.root) != NULL;) {
        ((struct region *)entry->value)->pins--;
        cm_extents_remove(&execution->pinned, entry->start);
    }
}

static void move_on_host(const struct move *move) {
    if (move->operation == COMM_DETAIL_MOVE_COPY) {
        communication_inline_move((uintptr_t)move->dst, (uintptr_t)move->src, move->bytes);
        return;
    }
    const uint64_t old = communication_atomic_apply(
        move->operation, move->type, (uintptr_t)move->src, move->operand, move->expected, false);
    if (move->dst != NULL) {
        communication_word_write((uintptr_t)move->dst, move->bytes, old);
    }
}

/* Marks a copy's bytes as written. Returns whether any was so already. */
static bool overwrites(struct execution *execution, const struct move *move) {
    struct stage *const stage = execution->buffer.item;
    if (!execution->tracks_order) {
        execution->tracks_order = true;
        memset(stage->written, 0, sizeof stage->written);
    }
    bool found = false;
    const uintptr_t end = (uintptr_t)move->dst + move->bytes;
    for (uintptr_t at = (uintptr_t)move->dst; at < end; at = (at / LINE_BYTES + 1) * LINE_BYTES) {
        const uintptr_t line = at / LINE_BYTES;
        const uint64_t length = smaller(end - at, LINE_BYTES - at % LINE_BYTES);
        const uint64_t bytes = UINT64_MAX >> (LINE_BYTES - length) << at % LINE_BYTES;
        size_t slot = (line * UINT64_C(0x9e3779b97f4a7c15) >> 32) % ORDER_SLOTS;
        while (stage->written[slot].line != 0 && stage->written[slot].line != line) {
            slot = (slot + 1) % ORDER_SLOTS;
        }
        found |= (stage->written[slot].bytes & bytes) != 0;
        stage->written[slot].line = line;
        stage->written[slot].bytes |= bytes;
    }
    return found;
}

static int device_of(const struct move *move) {
    return move->src_device >= 0 ? move->src_device : move->dst_device;
}

/* False if the kernel has to run first. */
static bool collect(struct execution *execution, const struct move *move) {
    struct stage *const stage = execution->buffer.item;
    const size_t position = execution->data_bytes;
    if (execution->moves > 0 &&
        (execution->moves == MAX_MOVES || device_of(move) != execution->device ||
         position + move->bytes > DATA_BYTES)) {
        return false;
    }
    if (move->in_order && overwrites(execution, move)) {
        return false;
    }
    struct communication_move *const collected = &stage->moves[execution->moves++];
    *collected = (struct communication_move){
        (uintptr_t)move->dst, (uintptr_t)move->src, move->operand, move->expected,
        move->bytes,          move->operation,      move->type};
    execution->device = device_of(move);
    if (move->src_device < 0) {
        communication_inline_move((uintptr_t)&stage->data[position], (uintptr_t)move->src,
                                  move->bytes);
        collected->src = (uintptr_t)&stage->data[position];
    } else if (move->dst_device < 0 && move->dst != NULL) {
        collected->dst = (uintptr_t)&stage->data[position];
        stage->returns[execution->returns].dst = move->dst;
        stage->returns[execution->returns].position = (uint32_t)position;
        stage->returns[execution->returns++].bytes = move->bytes;
    } else {
        return true;
    }
    execution->data_bytes += round_up(move->bytes, 8);
    return true;
}

static struct execution *execution_of(struct task *task) {
    return CONTAINER_OF(task, struct execution, task);
}

static void proceed(struct task *task);

static void end_kernel(struct task *task) {
    struct execution *const execution = execution_of(task);
    const struct stage *const stage = execution->buffer.item;
    for (size_t i = 0; !execution->work.failed && i < execution->returns; i++) {
        communication_inline_move((uintptr_t)stage->returns[i].dst,
                                  (uintptr_t)&stage->data[stage->returns[i].position],
                                  stage->returns[i].bytes);
    }
    execution->kernel_failed |= execution->work.failed;
    execution->moves = 0;
    execution->returns = 0;
    execution->data_bytes = 0;
    execution->tracks_order = false;
    task->run = proceed;
    proceed(task);
}

static int enqueue(const struct work *work, struct gpu_queue *queue) {
    const struct execution *const execution = CONTAINER_OF(work, struct execution, work);
    const struct stage *const stage = execution->buffer.item;
    return cm_gpu()->queue_moves(queue, stage->moves, execution->moves);
}

static bool describe(struct work *work, struct communication_job *job) {
    const struct execution *const execution = CONTAINER_OF(work, struct execution, work);
    const struct stage *const stage = execution->buffer.item;
    job->moves = (uintptr_t)stage->moves;
    job->units = execution->moves;
    return false;
}

static void run_kernel(struct execution *execution) {
    static const struct work_kind kind = {"carry out a batch", enqueue, describe};
    execution->task.run = end_kernel;
    execution->work = (struct work){.kind = &kind,
                                    .way = WAY_MAILBOX,
                                    .device = execution->device,
                                    .operation = execution->operation,
                                    .then = &execution->task};
    cm_work_start(&execution->work);
}

static bool claim_stage(struct execution *execution) {
    const bool serves = execution->operation->client == CLIENT_PEER;
    return cm_claim_buffer(&execution->buffer, serves ? STAGING_BATCHES : STAGING_LOCAL);
}

static void proceed(struct task *task) {
    struct execution *const execution = execution_of(task);
    const struct move *const move = &execution->held;
    for (; execution->holding || execution->next(execution, &execution->held);
         execution->holding = false) {
        execution->holding = true;
        if (move->after_all && execution->moves > 0) {
            break;
        }
        if (move->after_all && execution->operation->status != COMM_OK) {
            continue;
        }
        if (device_of(move) < 0) {
            move_on_host(move);
        } else if (execution->buffer.item == NULL && !claim_stage(execution)) {
            return;
        } else if (!collect(execution, move)) {
            break;
        }
    }
    if (execution->moves > 0) {
        run_kernel(execution);
        return;
    }
    if (execution->buffer.item != NULL) {
        cm_claim_release(&execution->buffer);
    }
    execution->then->run(execution->then);
}

void cm_execute(struct execution *execution) {
    execution->task.run = proceed;
    execution->buffer.then = &execution->task;
    proceed(&execution->task);
}
