#include "routes/work.h"

#include "base/settings.h"
#include "completion/progress.h"
#include "gpu/devices.h"

#include <sched.h>

/* This locale's own work that waits for one of a GPU's queues, and when the line was last empty. */
static struct {
    size_t count;
    uint64_t since;
} own_in_line[MAX_GPUS];

static bool is_own(const struct work *work) {
    return work->operation->client != CLIENT_PEER;
}

static struct work *work_of(struct task *step) {
    return CONTAINER_OF(step, struct work, step);
}

static bool may_block(const struct operation *operation) {
    return cm_operation_is_awaited_here(operation) && !cm_deputy.active;
}

bool cm_work_is_hazardous(int device) {
    return cm_gpu_is_guarded() && cm_mailbox_mood(device) != MOOD_QUIET;
}

bool cm_work_shuns_runtime(const struct operation *operation, int device) {
    return operation->client == CLIENT_DEPUTY ||
           (!may_block(operation) && cm_work_is_hazardous(device));
}

static void finish(struct work *work, comm_status_t status) {
    work->failed = status != COMM_OK;
    cm_operation_fail(work->operation, status);
    cm_engine_schedule(work->then);
}

/* ---- On a queue ---- */

static void leave_queue(struct work *work, int error) {
    cm_claim_release(&work->queue);
    finish(work, cm_gpu_status(error, work->kind->doing));
}

static void end_if_stalled(const struct work *work) {
    if (is_own(work)) {
        cm_end_if_gpu_stalled(work->device, work->queued_at);
    } else if (own_in_line[work->device].count > 0) {
        cm_end_if_gpu_stalled(work->device,
                              larger(work->queued_at, own_in_line[work->device].since));
    }
}

/* The work has its queue to itself, so the queue's state is the work's, and no event is needed. */
static void ask_queue(struct work *work, bool unlocks) {
    bool idle = false;
    if (unlocks) {
        work->asking = true;
        cm_engine_unlock();
    }
    const int error = cm_gpu()->queue_poll(work->queue.item, &idle);
    if (unlocks) {
        cm_engine_lock();
        work->asking = false;
    }
    work->error = error;
    work->ended = error != 0 || idle;
    if (!work->ended) {
        end_if_stalled(work);
    } else if (unlocks) {
        cm_engine_note_event();
    }
}

/* Even a deputy asks, since the progress thread stays away while it polls. */
static void poll_queue(struct task *step) {
    struct work *const work = work_of(step);
    if (!work->asking && !work->ended) {
        /* A launch can hold up the query before its kernel has been heard of. */
        if (cm_gpu_is_guarded()) {
            /* With the step queued meanwhile, no thread takes the engine for idle and sleeps. */
            cm_engine_poll(step);
            ask_queue(work, true);
            return;
        }
        ask_queue(work, false);
    } else if (work->asking) {
        end_if_stalled(work);
    }
    if (work->ended) {
        leave_queue(work, work->error);
    } else {
        cm_engine_poll(step);
    }
}

/* Called without the lock. The runtime's own wait notices the end up to 5 us sooner than polling
 * does, but has no limit. */
static int await_queue(const struct work *work) {
    if (cm_settings.timeout_ns == 0) {
        return cm_gpu()->queue_wait(work->queue.item);
    }
    const uint64_t since = clock_ns();
    bool idle = false;
    int error = 0;
    while ((error = cm_gpu()->queue_poll(work->queue.item, &idle)) == 0 && !idle) {
        cm_end_if_gpu_stalled(work->device, since);
        sched_yield();
    }
    return error;
}

static void use_queue(struct work *work) {
    const bool waits = work->alone && may_block(work->operation);
    const bool unlocks = waits || cm_work_is_hazardous(work->device);
    if (unlocks) {
        cm_engine_unlock();
        cm_progress_hand_back();
    }
    int error = work->kind->enqueue(work, work->queue.item);
    if (error == 0 && waits) {
        error = await_queue(work);
    }
    if (unlocks) {
        cm_engine_lock();
    }
    if (error != 0 || waits) {
        leave_queue(work, error);
    } else {
        work->step.run = poll_queue;
        work->ended = false;
        work->queued_at = cm_settings.timeout_ns != 0 ? clock_ns() : 0;
        cm_engine_poll(&work->step);
    }
}

/* ---- Through the mailbox ---- */

static bool describe(struct posting *posting, struct communication_job *job) {
    struct work *const work = CONTAINER_OF(posting, struct work, posting);
    return work->kind->describe(work, job);
}

static void leave_mailbox(struct posting *posting, comm_status_t status) {
    finish(CONTAINER_OF(posting, struct work, posting), status);
}

static void use_mailbox(struct work *work) {
    work->posting = (struct posting){.describe = describe,
                                     .finished = leave_mailbox,
                                     .awaited = may_block(work->operation),
                                     .crosses_bus = work->crosses_bus,
                                     .is_own = is_own(work)};
    cm_mailbox_post(work->device, &work->posting);
}

/* ---- Choosing ---- */

/* Gives the mood that the work has to assume. */
static enum gpu_mood mood_for(const struct work *work) {
    const enum client client = work->operation->client;
    if (work->way == WAY_QUEUE || (!cm_gpu_is_guarded() && client != CLIENT_DEPUTY)) {
        return MOOD_QUIET;
    }
    if (work->way == WAY_MAILBOX || client == CLIENT_DEPUTY ||
        (work->way == WAY_SHAPE && client == CLIENT_PEER)) {
        return MOOD_WAITING;
    }
    return cm_mailbox_mood(work->device);
}

/* It chooses again after waiting for a queue, since a gate may have been queued meanwhile. */
static void choose(struct task *step) {
    struct work *const work = work_of(step);
    const enum gpu_mood mood = mood_for(work);
    /* It comes here with a queue only after waiting for it. */
    own_in_line[work->device].count -= work->queue.item != NULL && is_own(work);
    if (mood == MOOD_QUIET) {
        if (work->queue.item != NULL || cm_claim_queue(&work->queue, work->device)) {
            use_queue(work);
        } else if (is_own(work) && own_in_line[work->device].count++ == 0) {
            own_in_line[work->device].since = clock_ns();
        }
        return;
    }
    if (work->queue.item != NULL) {
        cm_claim_release(&work->queue);
    }
    if (mood == MOOD_WAITING) {
        use_mailbox(work);
    } else {
        /* A grid that spins by itself would starve a job, but not a copy engine. */
        cm_mailbox_probe(work->device);
        cm_engine_poll(step);
    }
}

void cm_work_start(struct work *work) {
    work->step.run = choose;
    work->queue.then = &work->step;
    choose(&work->step);
}
