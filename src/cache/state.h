/* One thread's cache. Only that thread touches it, except for the counts, until finalize. */
#ifndef CM_CACHE_STATE_H
#define CM_CACHE_STATE_H

#include "base/counters.h"
#include "cache/ahead.h"
#include "cache/fetch.h"
#include "cache/frames.h"
#include "cache/written.h"
#include "completion/thread.h"

struct cache {
    struct frames frames;
    _Atomic(uint64_t) hits;
    _Atomic(uint64_t) misses;
    struct thread_record *record;
    struct fetches fetches;
    struct written written;
    struct ahead ahead;
};

/* This thread's cache, or NULL if it has none yet. */
static inline struct cache *cache_of_thread(void) {
    struct thread_record *const record = cm_thread;
    return record != NULL ? atomic_load_explicit(&record->cache, memory_order_relaxed) : NULL;
}

static inline uint64_t cache_epoch(const struct cache *cache) {
    /* Pairs with thread_acquire. */
    return atomic_load_explicit(&cache->record->epoch, memory_order_acquire);
}

/* Gives this thread a cache. NULL if there is no memory for one. */
struct cache *cm_cache_create(void);

#endif
