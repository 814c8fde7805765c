/* Everything under way that a fence or a release must wait for, in order of starting. */
#ifndef CM_COMPLETION_PENDING_H
#define CM_COMPLETION_PENDING_H

#include "completion/thread.h"

struct pending {
    uint64_t ticket;
    struct thread_record *record;
    /* If set, scheduled once everything that its record started earlier has finished. */
    struct task *when_first;
    /* Its target will apply it before whatever follows a later comm_order. Otherwise it is loose.
     */
    bool lined_up;
    TAILQ_ENTRY(pending) among_loose;
    TAILQ_ENTRY(pending) among_all;
    TAILQ_ENTRY(pending) among_own;
};

/* These three need the engine's lock. */
void cm_pending_add(struct pending *pending, struct thread_record *record, struct task *when_first);
void cm_pending_line_up(struct pending *pending);
void cm_pending_remove(struct pending *pending);

/* Without the lock: a mark of what has started so far, and whether all that a record, or with NULL
 * the locale, started before a mark has finished. */
uint64_t cm_pending_horizon(void);
bool cm_pending_passed(const struct thread_record *record, uint64_t horizon);

/* Without the lock: waits for what a record, or with NULL the locale, has started so far. What
 * starts later does not hold it up. */
void cm_pending_wait(const struct thread_record *record);

/* How often a thread has had to wait here. It wraps. */
unsigned cm_pending_waits(void);

/* Without the lock: waits for all that is loose, and puts a mark after the rest. */
void cm_pending_order(void);
/* The horizon of the last such mark. */
uint64_t cm_pending_ordered(void);
/* Without the lock: waits for what is before that mark. Call it before an access to another
 * locale that will not travel as a counted request. */
void cm_pending_catch_up(void);

#endif
