#include "completion/handles.h"

#include "completion/failures.h"
#include "completion/pending.h"
#include "completion/progress.h"
#include "completion/wait.h"

#include <inttypes.h>
#include <stdlib.h>

/* A handle is a mark, a generation and a slot. The mark tells it from a number that was made up. */
#define SLOT_BITS 12
#define SLOTS (1U << SLOT_BITS)
#define HANDLE_MARK (INT64_C(1) << 62)
/* A name in the log that is neither a handle nor a record's id. */
#define NO_HANDLE (HANDLE_MARK - 1)

struct slot {
    /* Generations: the last given out, the last finished, and the last whose failure we forgot. */
    _Atomic(uint64_t) issued;
    _Atomic(uint64_t) finished;
    uint64_t forgotten;
    /* Of the pending operation. */
    struct operation *operation;
    struct follower *follower;
    struct pending pending;
    struct thread_record *user;
    uint64_t fetches;
    uint64_t thread;
    struct site site;
    bool is_deputys;
    TAILQ_ENTRY(slot) link;
};

/* Everything is written under the engine's lock. */
static struct slot slots[SLOTS];
static uint32_t slots_ever_used;
static TAILQ_HEAD(, slot) free_slots = TAILQ_HEAD_INITIALIZER(free_slots);
static atomic_uint slots_taken;

static struct slot *slot_of(comm_status_t handle) {
    return &slots[(uint64_t)handle % SLOTS];
}

static uint64_t generation_of(comm_status_t handle) {
    return (uint64_t)(handle ^ HANDLE_MARK) >> SLOT_BITS;
}

static comm_status_t handle_in(const struct slot *slot) {
    const uint64_t generation = atomic_load_explicit(&slot->issued, memory_order_relaxed);
    return HANDLE_MARK | (comm_status_t)(generation << SLOT_BITS) | (slot - slots);
}

static bool slot_is_free(void *unused) {
    (void)unused;
    return atomic_load_explicit(&slots_taken, memory_order_relaxed) < SLOTS;
}

/* Returns with the lock held. */
static struct slot *take_slot(void) {
    for (cm_engine_lock(); !slot_is_free(NULL); cm_engine_lock()) {
        cm_engine_unlock();
        cm_wait(&(const struct wait){.done = slot_is_free});
    }
    atomic_fetch_add_explicit(&slots_taken, 1, memory_order_relaxed);
    struct slot *const slot = TAILQ_FIRST(&free_slots);
    if (slot == NULL) {
        return &slots[slots_ever_used++];
    }
    TAILQ_REMOVE(&free_slots, slot, link);
    return slot;
}

static void return_slot(struct slot *slot) {
    TAILQ_INSERT_HEAD(&free_slots, slot, link);
    atomic_fetch_sub_explicit(&slots_taken, 1, memory_order_relaxed);
}

static void log_silently(comm_status_t name, comm_status_t status, uint64_t thread,
                         struct site site) {
    const comm_status_t old = cm_failures_add(name, status, thread, site, cm_reason());
    if (old >= HANDLE_MARK) {
        slot_of(old)->forgotten = generation_of(old);
    }
}

static void log_failure(comm_status_t name, comm_status_t status, uint64_t thread,
                        struct site site) {
    cm_announce(site, status, cm_reason());
    log_silently(name, status, thread, site);
}

void cm_keep_failure(struct site site, comm_status_t status, uint64_t thread) {
    cm_engine_lock();
    if (!cm_failures_repeat(status, thread, site)) {
        log_failure(NO_HANDLE, status, thread, site);
    }
    cm_engine_unlock();
}

void cm_record_log_failure(struct thread_record *record, comm_status_t status, uint64_t thread,
                           struct site site) {
    record->failure = record->failure == COMM_OK ? status : record->failure;
    log_failure((comm_status_t)record->id, status, thread, site);
}

/* What its thread has fetched meanwhile may be from before the operation wrote it. */
static void end_pending(struct slot *slot, const struct operation *operation) {
    if (operation->acquires ||
        atomic_load_explicit(&slot->user->fetches, memory_order_relaxed) != slot->fetches) {
        thread_acquire(slot->user);
    }
    if (!operation->unfenced) {
        cm_pending_remove(&slot->pending);
    }
    return_slot(slot);
}

static void retire(struct operation *operation) {
    struct slot *const slot = &slots[operation->slot];
    const comm_status_t status = cm_operation_result(operation);
    /* Nobody holds the handle of an aggregator's copy; its flush asks by the record's id. */
    if (status != COMM_OK && slot->pending.record->is_aggregator) {
        cm_record_log_failure(slot->pending.record, status, slot->thread, slot->site);
    } else if (status != COMM_OK && slot->is_deputys &&
               cm_failures_repeat(status, slot->thread, slot->site)) {
        /* A whole grid may fail at one line. */
        log_silently(handle_in(slot), status, slot->thread, slot->site);
    } else if (status != COMM_OK) {
        log_failure(handle_in(slot), status, slot->thread, slot->site);
    }
    end_pending(slot, operation);
    free(operation);
    /* Pairs with cm_handle_finished. */
    atomic_store_explicit(&slot->finished, generation_of(handle_in(slot)), memory_order_release);
}

comm_status_t cm_handle_start_for(struct thread_record *record, struct operation *operation,
                                  struct site site) {
    struct slot *const slot = take_slot();
    const bool gated = operation->releases && !TAILQ_EMPTY(&record->pending);
    slot->user = cm_thread != NULL ? cm_thread : record;
    slot->fetches = atomic_load_explicit(&slot->user->fetches, memory_order_relaxed);
    if (!gated) {
        operation->task.run(&operation->task);
        cm_engine_run();
    }
    comm_status_t result = COMM_OK;
    if (atomic_load_explicit(&operation->done, memory_order_relaxed)) {
        if (operation->acquires) {
            thread_acquire(slot->user);
        }
        return_slot(slot);
        result = cm_operation_result(operation);
        free(operation);
    } else {
        operation->finished = retire;
        operation->slot = (uint32_t)(slot - slots);
        slot->operation = operation;
        slot->site = site;
        slot->is_deputys = cm_deputy.active;
        slot->thread = cm_failures_thread();
        atomic_fetch_add_explicit(&slot->issued, 1, memory_order_relaxed);
        slot->pending.record = record;
        if (!operation->unfenced) {
            cm_pending_add(&slot->pending, record, gated ? &operation->task : NULL);
            if (operation->lined_up) {
                cm_pending_line_up(&slot->pending);
            }
            communication_thread_v1.unsettled = 1;
        }
        result = handle_in(slot);
    }
    cm_engine_unlock();
    cm_progress_hand_back();
    return result;
}

comm_status_t cm_handle_start(struct operation *operation, struct site site) {
    struct thread_record *const record = cm_thread_record();
    if (record == NULL) {
        const comm_status_t status = cm_operation_run(operation);
        free(operation);
        return status;
    }
    return cm_handle_start_for(record, operation, site);
}

comm_status_t cm_handle_check(comm_status_t handle) {
    const uint64_t issued = atomic_load_explicit(&slot_of(handle)->issued, memory_order_relaxed);
    if (generation_of(handle) == 0 || generation_of(handle) > issued) {
        return EXPLAIN(COMM_ERR_HANDLE,
                       "%" PRId64 " is no handle of this locale; pass what a nonblocking call "
                       "returned here",
                       handle);
    }
    return COMM_OK;
}

bool cm_handle_finished(comm_status_t handle) {
    return atomic_load_explicit(&slot_of(handle)->finished, memory_order_acquire) >=
           generation_of(handle);
}

static void tell_and_retire(struct operation *operation) {
    struct follower *const follower = slots[operation->slot].follower;
    follower->ended(follower);
    retire(operation);
}

void cm_handle_follow(comm_status_t handle, struct follower *follower) {
    cm_engine_lock();
    if (cm_handle_finished(handle)) {
        follower->ended(follower);
    } else {
        slot_of(handle)->follower = follower;
        slot_of(handle)->operation->finished = tell_and_retire;
    }
    cm_engine_unlock();
}

comm_status_t cm_handle_result(comm_status_t handle, struct site site) {
    if (cm_failures_count() == 0) {
        return COMM_OK;
    }
    cm_engine_lock();
    const comm_status_t status = cm_failures_take(handle);
    const bool forgotten = slot_of(handle)->forgotten >= generation_of(handle);
    cm_engine_unlock();
    if (status == COMM_OK && forgotten) {
        return cm_report(site, EXPLAIN(COMM_ERR_HANDLE,
                                       "handle %" PRId64 " is so old that it may be among the "
                                       "failures since forgotten; wait on it sooner",
                                       handle));
    }
    return status;
}
