#include "routes/piece.h"

#include "completion/progress.h"
#include "gpu/runtime.h"
#include "routes/move.h"

/* Below this a copy takes less time than handing over the lock. */
#define LOCKED_MOVE_BYTES (16 * KIB)

void cm_move_unlocked(char *dst, const char *src, size_t bytes) {
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_unlock();
    }
    communication_inline_move((uintptr_t)dst, (uintptr_t)src, bytes);
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_lock();
    }
}

static void end_leg(struct piece *piece, comm_status_t status) {
    cm_operation_fail(piece->operation, status);
    cm_engine_schedule(&piece->task);
}

static void poll_gpu_copy(struct task *step) {
    struct piece *const piece = CONTAINER_OF(step, struct piece, step);
    bool idle = false;
    const int error = cm_gpu()->queue_poll(piece->queue.item, &idle);
    if (error == 0 && !idle) {
        cm_engine_poll(step);
        return;
    }
    cm_claim_release(&piece->queue);
    end_leg(piece, cm_gpu_status(error, "finish a copy"));
}

/* The runtime's own wait notices the end of a copy up to 5 us sooner than polling does. */
static void make_gpu_copy(struct piece *piece) {
    cm_engine_unlock();
    cm_progress_hand_back();
    int error = cm_gpu()->queue_copy(piece->queue.item, piece->leg_dst.address,
                                     piece->leg_src.address, piece->bytes);
    if (error == 0) {
        error = cm_gpu()->queue_wait(piece->queue.item);
    }
    cm_engine_lock();
    cm_claim_release(&piece->queue);
    end_leg(piece, cm_gpu_status(error, "make a copy"));
}

/* A leg has its queue to itself, so the queue's state is the copy's, and no event is needed. */
static void queue_gpu_copy(struct task *step) {
    struct piece *const piece = CONTAINER_OF(step, struct piece, step);
    if (piece->alone && cm_operation_is_awaited_here(piece->operation)) {
        make_gpu_copy(piece);
        return;
    }
    const int error = cm_gpu()->queue_copy(piece->queue.item, piece->leg_dst.address,
                                           piece->leg_src.address, piece->bytes);
    if (error != 0) {
        cm_claim_release(&piece->queue);
        end_leg(piece, cm_gpu_status(error, "start a copy"));
        return;
    }
    step->run = poll_gpu_copy;
    cm_engine_poll(step);
}

static void start_gpu_leg(struct piece *piece) {
    /* The source's card does the work: writes cross a bus faster than reads. */
    const int device = (piece->leg_src.kind == END_GPU ? piece->leg_src : piece->leg_dst).device;
    piece->step.run = queue_gpu_copy;
    piece->queue.then = &piece->step;
    if (cm_claim_queue(&piece->queue, device)) {
        queue_gpu_copy(&piece->step);
    }
}

static struct buffer buffer_of(const struct piece *piece, struct end end) {
    return (struct buffer){end.address, piece->bytes, end.kind == END_GPU};
}

static void request_over(struct task *step) {
    struct piece *const piece = CONTAINER_OF(step, struct piece, step);
    end_leg(piece, cm_network_result(&piece->request));
}

static void start_remote_leg(struct piece *piece) {
    const bool put = piece->leg_dst.kind == END_REMOTE;
    const struct end remote = put ? piece->leg_dst : piece->leg_src;
    const struct buffer local = buffer_of(piece, put ? piece->leg_src : piece->leg_dst);
    const struct region *const region = remote.region;
    /* UCX's put and get are not safe on GPU memory in every release; its messages are. Where they
     * use memcpy they can also tear a word, as the C library's does with two bytes. */
    const bool may_tear =
        piece->bytes == 2 || (piece->bytes <= 8 && !cm_network_has_rdma(region->locale));
    struct remote_key *const key = local.on_gpu || may_tear ? NULL : region->key;
    const uint64_t global = (uintptr_t)remote.address;
    const uint64_t address =
        key != NULL ? region->descriptor.address + (global - region->window.start) : global;
    piece->step.run = request_over;
    piece->request = (struct request){
        .message.header = {.type = put ? MESSAGE_PUT : MESSAGE_GET,
                           .arguments = {address, piece->bytes}},
        .locale = region->locale,
        .key = key,
        .then = &piece->step,
    };
    *(put ? &piece->request.message.payload : &piece->request.reply) = local;
    cm_network_request(&piece->request);
}

static void wire_moved(struct completion *completion, comm_status_t status) {
    end_leg(CONTAINER_OF(completion, struct piece, moved), status);
}

static void start_leg(struct piece *piece, struct end dst, struct end src) {
    piece->leg_dst = dst;
    piece->leg_src = src;
    piece->moved.done = wire_moved;
    if (dst.kind == END_REMOTE || src.kind == END_REMOTE) {
        start_remote_leg(piece);
    } else if (src.kind == END_WIRE) {
        cm_network_accept(piece->message, buffer_of(piece, dst), &piece->moved);
    } else if (dst.kind == END_WIRE) {
        cm_network_reply_with(&piece->message->header, &piece->request.message,
                              buffer_of(piece, src), &piece->moved);
    } else if (dst.kind == END_GPU || src.kind == END_GPU) {
        start_gpu_leg(piece);
    } else if (piece->streaming && src.kind == END_PINNED) {
        cm_engine_unlock();
        cm_stream_copy(dst.address, src.address, piece->bytes);
        cm_engine_lock();
        end_leg(piece, COMM_OK);
    } else {
        cm_move_unlocked(dst.address, src.address, piece->bytes);
        end_leg(piece, COMM_OK);
    }
}

static void advance(struct task *task) {
    struct piece *const piece = CONTAINER_OF(task, struct piece, task);
    const struct end stage = {.kind = END_PINNED, .address = piece->buffer.item};
    const unsigned legs = piece->staged ? 2 : 1;
    if (piece->operation->status != COMM_OK || piece->legs_started == legs) {
        if (piece->staged) {
            cm_claim_release(&piece->buffer);
        }
        piece->finished(piece);
    } else if (piece->legs_started++ == 0) {
        start_leg(piece, piece->staged ? stage : piece->dst, piece->src);
    } else {
        start_leg(piece, piece->dst, stage);
    }
}

void cm_piece_start(struct piece *piece) {
    piece->task.run = advance;
    piece->legs_started = 0;
    piece->buffer = (struct claim){.then = &piece->task, .locale = piece->peer};
    if (!piece->staged || cm_claim_buffer(&piece->buffer, piece->use)) {
        cm_engine_schedule(&piece->task);
    }
}
