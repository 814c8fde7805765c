/* A record for each thread that has started something, and for each aggregator. */
#ifndef CM_COMPLETION_THREAD_H
#define CM_COMPLETION_THREAD_H

#include "completion/engine.h"

#include <communication/detail/lanes.h>

#include <stdatomic.h>

struct cache;
struct packer;
struct pending;

/* It outlives its thread, and once idle is given to a later one. */
struct thread_record {
    /* In the registry, which only grows and is read without a lock. */
    struct thread_record *next;
    /* Rises at each acquire, from any thread. What was cached under an earlier value is stale. */
    _Atomic(uint64_t) epoch;
    /* How many fetches its cache has started. Only its thread writes this. */
    _Atomic(uint64_t) fetches;
    /* Set once, by its thread, with release. */
    _Atomic(struct cache *) cache;
    /* It may hold buffered operations. */
    atomic_bool buffering;

    /* The rest needs the engine's lock. */
    bool in_use;
    /* Whose failures these are: see cm_failures_thread. */
    uint64_t owner;
    struct packer *packer;
    /* What it has under way, oldest first. */
    TAILQ_HEAD(, pending) pending;
    _Atomic(uint64_t) oldest_ticket;
};

/* This thread's record, or NULL if it has none yet. */
extern _Thread_local struct thread_record *cm_thread;

/* This thread's, made if need be; NULL, explained, if memory is short. Without the engine's lock.
 */
struct thread_record *cm_thread_record(void);

/* The head of the registry. */
struct thread_record *cm_thread_records(void);

static inline void thread_acquire(struct thread_record *record) {
    atomic_fetch_add_explicit(&record->epoch, 1, memory_order_release);
}

#endif
