#include "completion/pending.h"

#include "completion/wait.h"

#include <stddef.h>

struct horizon {
    const _Atomic(uint64_t) *oldest;
    uint64_t limit;
};

static struct pending_list all = TAILQ_HEAD_INITIALIZER(all);
static _Atomic(uint64_t) next_ticket;
static _Atomic(uint64_t) oldest_ticket = UINT64_MAX;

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
    pending->ticket = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
    pending->record = record;
    pending->when_first = when_first;
    TAILQ_INSERT_TAIL(&all, pending, among_all);
    TAILQ_INSERT_TAIL(&record->pending, pending, among_own);
    note_change(record);
}

void cm_pending_remove(struct pending *pending) {
    TAILQ_REMOVE(&all, pending, among_all);
    TAILQ_REMOVE(&pending->record->pending, pending, among_own);
    note_change(pending->record);
    cm_engine_note_event();
}

static bool is_passed(void *context) {
    const struct horizon *const horizon = context;
    return atomic_load_explicit(horizon->oldest, memory_order_acquire) >= horizon->limit;
}

void cm_pending_wait(const struct thread_record *record) {
    struct horizon horizon = {record != NULL ? &record->oldest_ticket : &oldest_ticket,
                              atomic_load_explicit(&next_ticket, memory_order_relaxed)};
    if (!is_passed(&horizon)) {
        cm_wait(&(const struct wait){.done = is_passed, .context = &horizon});
    }
}
