#include "completion/pending.h"

#include "base/util.h"
#include "completion/wait.h"

#include <stddef.h>

/* Ordering waits for older operations than this, or a loop of them would queue without bound. */
#define MOST_ORDERED 1024

struct horizon {
    const _Atomic(uint64_t) *oldest;
    uint64_t limit;
};

static struct pending_list all = TAILQ_HEAD_INITIALIZER(all);
static struct pending_list loose = TAILQ_HEAD_INITIALIZER(loose);
static _Atomic(uint64_t) next_ticket;
static _Atomic(uint64_t) oldest_ticket = UINT64_MAX;
static _Atomic(uint64_t) oldest_loose = UINT64_MAX;
/* Written under the engine's lock. */
static _Atomic(uint64_t) ordered;
static atomic_uint waits;

static void publish_oldest(const struct pending_list *list, _Atomic(uint64_t) *oldest) {
    /* Pairs with a waiter's acquire, which must see the data of all that has finished. */
    atomic_store_explicit(oldest, TAILQ_EMPTY(list) ? UINT64_MAX : TAILQ_FIRST(list)->ticket,
                          memory_order_release);
}

static void note_change(struct thread_record *record) {
    struct pending *const first = TAILQ_FIRST(&record->pending);
    publish_oldest(&all, &oldest_ticket);
    publish_oldest(&record->pending, &record->oldest_ticket);
    if (first != NULL && first->when_first != NULL) {
        cm_engine_schedule(first->when_first);
        first->when_first = NULL;
    }
}

void cm_pending_add(struct pending *pending, struct thread_record *record,
                    struct task *when_first) {
    pending->ticket = atomic_load_explicit(&next_ticket, memory_order_relaxed);
    pending->record = record;
    pending->when_first = when_first;
    pending->lined_up = false;
    TAILQ_INSERT_TAIL(&loose, pending, among_loose);
    publish_oldest(&loose, &oldest_loose);
    TAILQ_INSERT_TAIL(&all, pending, among_all);
    TAILQ_INSERT_TAIL(&record->pending, pending, among_own);
    note_change(record);
    /* Pairs with cm_pending_horizon: whoever counts this ticket also finds it in the lists. */
    atomic_store_explicit(&next_ticket, pending->ticket + 1, memory_order_release);
}

void cm_pending_line_up(struct pending *pending) {
    if (!pending->lined_up) {
        pending->lined_up = true;
        TAILQ_REMOVE(&loose, pending, among_loose);
        publish_oldest(&loose, &oldest_loose);
        cm_engine_note_event();
    }
}

void cm_pending_remove(struct pending *pending) {
    cm_pending_line_up(pending);
    TAILQ_REMOVE(&all, pending, among_all);
    TAILQ_REMOVE(&pending->record->pending, pending, among_own);
    note_change(pending->record);
    cm_engine_note_event();
}

uint64_t cm_pending_horizon(void) {
    return atomic_load_explicit(&next_ticket, memory_order_acquire);
}

static const _Atomic(uint64_t) *oldest_of(const struct thread_record *record) {
    return record != NULL ? &record->oldest_ticket : &oldest_ticket;
}

static bool is_passed(void *context) {
    const struct horizon *const horizon = context;
    return atomic_load_explicit(horizon->oldest, memory_order_acquire) >= horizon->limit;
}

bool cm_pending_passed(const struct thread_record *record, uint64_t horizon) {
    return is_passed(&(struct horizon){oldest_of(record), horizon});
}

static inline void await(struct horizon horizon) {
    if (!is_passed(&horizon)) {
        atomic_fetch_add_explicit(&waits, 1, memory_order_relaxed);
        cm_wait(&(const struct wait){.done = is_passed, .context = &horizon});
    }
}

void cm_pending_wait(const struct thread_record *record) {
    await((struct horizon){oldest_of(record), cm_pending_horizon()});
}

unsigned cm_pending_waits(void) {
    return atomic_load_explicit(&waits, memory_order_relaxed);
}

void cm_pending_order(void) {
    const uint64_t limit = cm_pending_horizon();
    await((struct horizon){&oldest_loose, limit});
    await((struct horizon){&oldest_ticket, limit - smaller(limit, MOST_ORDERED)});
    if (!cm_pending_passed(NULL, limit)) {
        cm_engine_lock();
        atomic_store_explicit(&ordered, larger(limit, cm_pending_ordered()), memory_order_relaxed);
        cm_engine_unlock();
    }
}

uint64_t cm_pending_ordered(void) {
    return atomic_load_explicit(&ordered, memory_order_relaxed);
}

void cm_pending_catch_up(void) {
    await((struct horizon){&oldest_ticket, cm_pending_ordered()});
}
