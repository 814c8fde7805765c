#include "routes/piece.h"

#include "base/job.h"
#include "gpu/devices.h"
#include "routes/bulk.h"
#include "routes/move.h"

#include <communication/detail/inline.h>

static void end_leg(struct piece *piece, comm_status_t status) {
    cm_operation_fail(piece->operation, status);
    cm_engine_schedule(&piece->task);
}

static int enqueue_copy(const struct work *work, struct gpu_queue *queue) {
    const struct piece *const piece = CONTAINER_OF(work, struct piece, work);
    return cm_gpu()->queue_copy(queue, piece->leg_dst.address, piece->leg_src.address,
                                piece->bytes);
}

static bool describe_copy(struct work *work, struct communication_job *job) {
    const struct piece *const piece = CONTAINER_OF(work, struct piece, work);
    job->dst = (uintptr_t)piece->leg_dst.address;
    job->src = (uintptr_t)piece->leg_src.address;
    job->bytes = piece->bytes;
    return false;
}

/* Only what we allocated is sure to be open to peer access: a pool's memory and imports are not. */
static bool reaches_across(int device, const struct end *far) {
    return cm_gpu_reaches(device, far->device) && far->region != NULL &&
           far->region->locale == cm_job.here && !far->region->descriptor.exposed;
}

int cm_device_for_span(const struct end *dst, const struct end *src) {
    if (dst->device == src->device || reaches_across(src->device, dst)) {
        return src->device;
    }
    return reaches_across(dst->device, src) ? dst->device : -1;
}

static void start_gpu_leg(struct piece *piece) {
    static const struct work_kind copy = {"make a copy", enqueue_copy, describe_copy};
    const struct end *const dst = &piece->leg_dst;
    const struct end *const src = &piece->leg_src;
    /* The source's card does the work: writes cross a bus faster than reads. */
    int device = (src->kind == END_GPU ? src : dst)->device;
    enum work_way way = WAY_QUEUE;
    if (dst->kind != src->kind) {
        /* A kernel may know the program's pinned memory by another address. */
        const char *const host = (src->kind == END_GPU ? dst : src)->address;
        way = cm_gpu_is_staging(host) ? WAY_COPY_ENGINE : WAY_QUEUE;
    } else if (cm_device_for_span(dst, src) >= 0) {
        device = cm_device_for_span(dst, src);
        way = WAY_MAILBOX;
    }
    piece->work = (struct work){.kind = &copy,
                                .way = way,
                                .device = device,
                                .crosses_bus = dst->kind != src->kind || dst->device != src->device,
                                .alone = piece->alone,
                                .operation = piece->operation,
                                .then = &piece->task};
    cm_work_start(&piece->work);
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
    struct buffer local = buffer_of(piece, put ? piece->leg_src : piece->leg_dst);
    /* Another thread may be writing the source. */
    if (put && !local.on_gpu && piece->bytes <= sizeof piece->word) {
        communication_inline_move((uintptr_t)&piece->word, (uintptr_t)local.address, piece->bytes);
        local.address = &piece->word;
    }
    const struct region *const region = remote.region;
    /* UCX's put and get are not safe on GPU memory in every release; its messages are. Where they
     * use memcpy they can also tear a word, as the C library's does with two bytes. */
    const bool may_tear = piece->bytes == 2 || ((piece->bytes <= 8 || piece->whole_words) &&
                                                !cm_network_has_rdma(region->locale));
    struct remote_key *const key = local.on_gpu || may_tear ? NULL : region->key;
    const uint64_t global = (uintptr_t)remote.address;
    const uint64_t address =
        key != NULL ? region->descriptor.address + (global - region->window.start) : global;
    piece->step.run = request_over;
    piece->request = (struct request){
        .message.header = {.type = put ? MESSAGE_PUT : MESSAGE_GET,
                           .arguments = {address, piece->bytes, piece->whole_words}},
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
        cm_network_accept_served(piece->message, buffer_of(piece, dst), &piece->moved);
    } else if (dst.kind == END_WIRE) {
        cm_network_reply_with(&piece->message->header, &piece->request.message,
                              buffer_of(piece, src), &piece->moved);
    } else if (dst.kind == END_GPU || src.kind == END_GPU) {
        start_gpu_leg(piece);
    } else if (piece->whole_bytes > piece->bytes) {
        /* One end is a staging buffer, so they do not overlap. */
        cm_engine_unlock();
        cm_bulk_copy(dst.address, src.address, piece->bytes, piece->whole_bytes);
        cm_engine_lock();
        /* The GPU gets its next leg before the other pieces' copies, or the two would take turns.
         */
        cm_engine_schedule_first(&piece->task);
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
    if (piece->staged && !cm_claim_buffer(&piece->buffer, piece->use)) {
        return;
    }
    if (piece->staged && piece->src.kind == END_GPU && piece->dst.kind == END_HOST) {
        cm_engine_schedule_first(&piece->task);
    } else {
        cm_engine_schedule(&piece->task);
    }
}
