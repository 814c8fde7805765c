/* A record for each thread that has started something, and for each aggregator. */
#ifndef CM_COMPLETION_THREAD_H
#define CM_COMPLETION_THREAD_H

#include "completion/engine.h"

#include <communication/detail/lanes.h>

#include <stdatomic.h>

struct cache;
struct packer;
TAILQ_HEAD(pending_list, pending);

/* It outlives its thread, and once idle is given to a later one. */
struct thread_record {
    /* In the registry, which only grows and is read without a lock. */
    struct thread_record *next;
    bool is_aggregator;
    /* Rises at each acquire, from any thread. What was cached under an earlier value is stale. */
    _Atomic(uint64_t) epoch;
    /* How many fetches its cache has started. Only its thread writes this. */
    _Atomic(uint64_t) fetches;
    /* Set once, by its thread, with release. */
    _Atomic(struct cache *) cache;
    /* It may hold buffered operations. */
    atomic_bool buffering;
    /* A hash of the locales that it has used with COMM_PROMPT since cm_record_send. */
    _Atomic(uint64_t) prompted;

    /* The rest needs the engine's lock. */
    bool in_use;
    /* Names its failures in the log. */
    uint64_t id;
    /* The first under that id, which the log may have forgotten. */
    comm_status_t failure;
    struct packer *packer;
    /* What it has under way, oldest first. */
    struct pending_list pending;
    _Atomic(uint64_t) oldest_ticket;
};

/* This thread's record, or NULL if it has none yet. */
extern _Thread_local struct thread_record *cm_thread;

/* This thread's, made if need be; NULL, explained, if memory is short. Without the engine's lock.
 */
struct thread_record *cm_thread_record(void);

/* What the batches do for a record, under the engine's lock. */
struct buffer_hooks {
    /* Sends all that it has buffered. */
    void (*send)(struct thread_record *record);
    /* Also gives up its buffers. */
    void (*vacate)(struct thread_record *record);
};

void cm_thread_set_hooks(const struct buffer_hooks *buffer_hooks);

/* These are called without the lock. Taking may give NULL, explained. */
struct thread_record *cm_record_take(bool is_aggregator);
void cm_record_send(struct thread_record *record);
void cm_record_return(struct thread_record *record);

/* With the lock: gives it a new id, which no earlier failure has. */
void cm_record_rename(struct thread_record *record);

/* The head of the registry. */
struct thread_record *cm_thread_records(void);

static inline void thread_acquire(struct thread_record *record) {
    atomic_fetch_add_explicit(&record->epoch, 1, memory_order_release);
}

/* A thread without a record has cached nothing. */
static inline void thread_acquire_own(void) {
    if (cm_thread != NULL) {
        thread_acquire(cm_thread);
    }
}

#endif
