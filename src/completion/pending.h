/* Everything under way that a fence or a release must wait for, in order of starting. */
#ifndef CM_COMPLETION_PENDING_H
#define CM_COMPLETION_PENDING_H

#include "completion/thread.h"

struct pending {
    uint64_t ticket;
    struct thread_record *record;
    /* If set, scheduled once everything that its record started earlier has finished. */
    struct task *when_first;
    TAILQ_ENTRY(pending) among_all;
    TAILQ_ENTRY(pending) among_own;
};

/* These two need the engine's lock. */
void cm_pending_add(struct pending *pending, struct thread_record *record, struct task *when_first);
void cm_pending_remove(struct pending *pending);

/* Without the lock: waits for what a record, or with NULL the locale, has started so far. What
 * starts later does not hold it up. */
void cm_pending_wait(const struct thread_record *record);

#endif
