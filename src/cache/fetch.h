/* Bringing lines into a cache. Each fetch first completes the thread's writes to what it reads.
 *
 * Only cm_fetch_now waits for its data. The others are hints: they do less when the cache is short
 * of room, and if they fail their lines just stay absent. */
#ifndef CM_CACHE_FETCH_H
#define CM_CACHE_FETCH_H

#include "memory/reach.h"

#include <stddef.h>

/* Two for each stream. */
#define MAX_FETCHES 32
/* The most that cm_fetch_many takes. */
#define MAX_FETCH_PARTS 256

struct cache;
struct fetch;

/* Those whose lines are still coming, oldest first. */
struct fetches {
    size_t count;
    struct fetch *list[MAX_FETCHES];
};

/* Reads up to SMALL_BYTES, none of which is coming, and keeps their lines. Explains a failure. */
comm_status_t cm_fetch_now(struct cache *cache, const struct reach *reach, void *host,
                           uint64_t global, size_t bytes);

/* Starts fetching the pages that [global, end) touches, as far as they are in the region. */
void cm_fetch_pages(struct cache *cache, const struct reach *reach, uint64_t global, uint64_t end);

/* Starts fetching the lines of `count` elements of the region, each of up to SMALL_BYTES. */
void cm_fetch_elements(struct cache *cache, const struct reach *reach, uint64_t global,
                       size_t bytes, int64_t stride, size_t count);

/* Waits until no line of a range within one page is coming. */
void cm_fetch_await(struct cache *cache, uint64_t global, size_t bytes);

/* Waits until another fetch can start. */
void cm_fetch_make_room(struct cache *cache);

void cm_fetch_drain(struct cache *cache);

#endif
