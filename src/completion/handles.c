#include "completion/handles.h"

#include "base/job.h"
#include "completion/failures.h"
#include "completion/progress.h"
#include "completion/wait.h"

#include <inttypes.h>
#include <stdlib.h>

/* A handle is a mark, a generation and a slot. The mark tells it from a number that was made up. */
#define SLOT_BITS 12
#define SLOTS (1U << SLOT_BITS)
#define HANDLE_MARK (INT64_C(1) << 62)

struct slot {
    /* Generations: the last given out, the last finished, and the last whose failure we forgot. */
    _Atomic(uint64_t) issued;
    _Atomic(uint64_t) finished;
    uint64_t forgotten;
    /* Of the pending operation. */
    uint64_t ticket;
    uint64_t thread;
    struct site site;
    TAILQ_ENTRY(slot) link;
};

/* Everything is written under the engine's lock. */
static struct slot slots[SLOTS];
static uint32_t slots_ever_used;
static TAILQ_HEAD(, slot) free_slots = TAILQ_HEAD_INITIALIZER(free_slots);
static atomic_uint slots_taken;
/* In order of ticket, so that a fence is not held up by what starts after it. */
static TAILQ_HEAD(, slot) pending = TAILQ_HEAD_INITIALIZER(pending);
static _Atomic(uint64_t) next_ticket;
static _Atomic(uint64_t) oldest_ticket = UINT64_MAX;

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

static void publish_oldest(void) {
    const struct slot *const oldest = TAILQ_FIRST(&pending);
    /* Pairs with the fence's acquire, which must see the data of all that has finished. */
    atomic_store_explicit(&oldest_ticket, oldest != NULL ? oldest->ticket : UINT64_MAX,
                          memory_order_release);
}

static void retire(struct operation *operation) {
    struct slot *const slot = &slots[operation->slot];
    const comm_status_t status = cm_operation_result(operation);
    free(operation);
    if (status != COMM_OK) {
        cm_announce(slot->site, status, cm_reason());
        const comm_status_t old =
            cm_failures_add(handle_in(slot), status, slot->thread, slot->site, cm_reason());
        if (old != 0) {
            slot_of(old)->forgotten = generation_of(old);
        }
    }
    /* Pairs with cm_handle_finished. */
    atomic_store_explicit(&slot->finished, generation_of(handle_in(slot)), memory_order_release);
    TAILQ_REMOVE(&pending, slot, link);
    publish_oldest();
    return_slot(slot);
}

comm_status_t cm_handle_start(struct operation *operation, struct site site) {
    struct slot *const slot = take_slot();
    operation->task.run(&operation->task);
    cm_engine_run();
    comm_status_t result = COMM_OK;
    if (atomic_load_explicit(&operation->done, memory_order_relaxed)) {
        return_slot(slot);
        result = cm_operation_result(operation);
        free(operation);
    } else {
        operation->finished = retire;
        operation->slot = (uint32_t)(slot - slots);
        slot->site = site;
        slot->thread = cm_failures_thread();
        slot->ticket = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&slot->issued, 1, memory_order_relaxed);
        TAILQ_INSERT_TAIL(&pending, slot, link);
        publish_oldest();
        result = handle_in(slot);
    }
    cm_engine_unlock();
    cm_progress_hand_back();
    return result;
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

static bool tickets_served(void *limit) {
    return atomic_load_explicit(&oldest_ticket, memory_order_acquire) >= *(const uint64_t *)limit;
}

void cm_complete_pending(void) {
    uint64_t limit = atomic_load_explicit(&next_ticket, memory_order_relaxed);
    if (!tickets_served(&limit)) {
        cm_wait(&(const struct wait){.done = tickets_served, .context = &limit});
    }
    atomic_thread_fence(memory_order_seq_cst);
}

comm_status_t cm_fence(void) {
    static _Thread_local uint64_t failures_seen;
    cm_complete_pending();
    if (cm_failures_count() == 0 || cm_failures_count() == failures_seen) {
        return COMM_OK;
    }
    cm_engine_lock();
    failures_seen = cm_failures_count();
    const comm_status_t status = cm_failures_take_all();
    cm_engine_unlock();
    return status;
}

comm_status_t communication_fence(const char *file, int32_t line) {
    const comm_status_t status = job_check_running();
    return status == COMM_OK ? cm_fence() : cm_report((struct site){file, line}, status);
}
