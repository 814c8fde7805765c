/* Read-ahead. Three misses in a row of lines, or at one stride, start a stream. A stream fetches a
 * window at a time and marks a line in it; reading that line fetches the next, twice as long. */
#ifndef CM_CACHE_AHEAD_H
#define CM_CACHE_AHEAD_H

#include "memory/reach.h"

#include <stddef.h>

#define AHEAD_STREAMS 16
/* Enough to recognise a dozen streams that take turns. */
#define AHEAD_MISSES 24

struct cache;

struct miss {
    uint64_t global;
    /* The lines that it fetched. */
    uint64_t first;
    uint64_t end;
    /* 1 or -1 if they follow or precede those of an earlier miss. */
    int direction;
};

/* Its elements are whole pages, or else the ranges that the program reads. */
struct read_stream {
    /* The first element that has not been fetched. */
    uint64_t next;
    int64_t stride;
    size_t bytes;
    /* In elements. */
    size_t window;
    /* The element that moves it on, or 0 once it has ended. */
    uint64_t mark;
    uint64_t moved_at;
};

struct ahead {
    /* Counts misses and the frames that streams have asked for. */
    uint64_t clock;
    size_t miss_count;
    size_t stream_count;
    /* Newest first. */
    struct miss misses[AHEAD_MISSES];
    struct read_stream streams[AHEAD_STREAMS];
};

/* After an acquire, so that a loop which acquires often does not fetch long windows in vain. */
static inline void ahead_forget(struct ahead *ahead) {
    ahead->miss_count = 0;
    ahead->stream_count = 0;
}

/* Tells of a read that had to be fetched. */
void cm_ahead_missed(struct cache *cache, const struct reach *reach, uint64_t global, size_t bytes);

/* Tells of a read within one page, which may touch a mark. */
void cm_ahead_reading(struct cache *cache, const struct reach *reach, uint64_t global,
                      size_t bytes);

#endif
