#include "cache/state.h"

#include "base/budget.h"
#include "base/counters.h"
#include "base/settings.h"
#include "cache/cache.h"

#include <stdlib.h>

static size_t frame_count(void) {
    return cm_settings.cache_bytes / CACHE_PAGE_BYTES;
}

static size_t footprint(void) {
    return sizeof(struct cache) + cm_frames_footprint(frame_count());
}

static struct cache *cache_of(struct thread_record *record) {
    /* Pairs with the release in cm_cache_create. */
    return atomic_load_explicit(&record->cache, memory_order_acquire);
}

static uint64_t sum_over_caches(enum counter counter) {
    uint64_t sum = 0;
    if (counter != COUNTER_CACHE_HITS && counter != COUNTER_CACHE_MISSES) {
        return 0;
    }
    for (struct thread_record *record = cm_thread_records(); record; record = record->next) {
        struct cache *const cache = cache_of(record);
        if (cache != NULL) {
            sum +=
                atomic_load_explicit(counter == COUNTER_CACHE_HITS ? &cache->hits : &cache->misses,
                                     memory_order_relaxed);
        }
    }
    return sum;
}

struct cache *cm_cache_create(void) {
    struct thread_record *const record = cm_thread_record();
    /* A record may come with the cache of an earlier thread. */
    struct cache *cache = record != NULL ? cache_of(record) : NULL;
    if (record == NULL || cache != NULL || !cm_budget_take(BUDGET_CACHE, footprint())) {
        return cache;
    }
    cache = calloc(1, sizeof *cache);
    if (cache == NULL || !cm_frames_open(&cache->frames, frame_count())) {
        free(cache);
        cm_budget_give(BUDGET_CACHE, footprint());
        return NULL;
    }
    cache->record = record;
    cm_counters_include(COUNTED_BY_CACHES, sum_over_caches);
    atomic_store_explicit(&record->cache, cache, memory_order_release);
    return cache;
}

void cm_caches_drain(void) {
    for (struct thread_record *record = cm_thread_records(); record; record = record->next) {
        struct cache *const cache = cache_of(record);
        if (cache != NULL) {
            cm_fetch_drain(cache);
        }
    }
}

void cm_caches_close(void) {
    cm_counters_include(COUNTED_BY_CACHES, NULL);
    for (struct thread_record *record = cm_thread_records(); record; record = record->next) {
        struct cache *const cache = cache_of(record);
        if (cache != NULL) {
            atomic_store_explicit(&record->cache, NULL, memory_order_relaxed);
            cm_frames_close(&cache->frames);
            free(cache);
            cm_budget_give(BUDGET_CACHE, footprint());
        }
    }
}
