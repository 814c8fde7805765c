/* A cache's memory: frames, each of which holds some lines of one page of global addresses.
 *
 * They are handed out in the order of a ring, so that consecutive pages can have consecutive
 * memory, and one transfer can fill them all. */
#ifndef CM_CACHE_FRAMES_H
#define CM_CACHE_FRAMES_H

#include "base/util.h"
#include "memory/reach.h"

#define CACHE_LINE_BYTES UINT64_C(64)
#define CACHE_PAGE_BYTES UINT64_C(1024)

/* A bit for each line of a page. */
typedef uint32_t line_set;

struct frame {
    /* Its global address, or 0 if the frame is not in the index. */
    uint64_t page;
    /* The thread's epoch before any of its lines was asked for. */
    uint64_t epoch;
    struct frame *next;
    char *data;
    line_set present;
    line_set coming;
    /* Reading one of these lines moves a stream on. */
    line_set marked;
    /* How much of the page lies in its region. */
    uint16_t bytes;
    /* Fetches that write to its memory, whether or not their data is still wanted. */
    uint16_t pins;
};

struct frames {
    struct frame **index;
    unsigned index_shift;
    struct frame *ring;
    char *data;
    size_t count;
    size_t hand;
    /* What new frames are stamped with, and bounds on the pages that have been. */
    uint64_t epoch;
    uint64_t low;
    uint64_t high;
};

static inline uint64_t page_of(uint64_t global) {
    return global & ~(CACHE_PAGE_BYTES - 1);
}

static inline uint64_t line_of(uint64_t global) {
    return global & ~(CACHE_LINE_BYTES - 1);
}

/* The length of the part of [global, end) that is in its first page. */
static inline size_t bytes_in_page(uint64_t global, uint64_t end) {
    return smaller(end - global, CACHE_PAGE_BYTES - global % CACHE_PAGE_BYTES);
}

/* The lines that a range within one page touches. It must not be empty. */
static inline line_set lines_of(uint64_t global, size_t bytes) {
    const uint64_t skip = global % CACHE_PAGE_BYTES;
    return (2U << (skip + bytes - 1) / CACHE_LINE_BYTES) - (1U << skip / CACHE_LINE_BYTES);
}

/* The end of the last line of a range, or of its region if that comes first. */
static inline uint64_t lines_end(const struct reach *reach, uint64_t end) {
    return smaller(round_up(end, CACHE_LINE_BYTES), reach->start + reach->bytes);
}

static inline struct frame **frames_bucket(const struct frames *frames, uint64_t page) {
    return &frames->index[page / CACHE_PAGE_BYTES * UINT64_C(0x9e3779b97f4a7c15) >>
                          frames->index_shift];
}

/* The frame for an address, of any epoch, or NULL. */
static inline struct frame *frames_look_up(const struct frames *frames, uint64_t global) {
    struct frame *frame = *frames_bucket(frames, page_of(global));
    while (frame != NULL && frame->page != page_of(global)) {
        frame = frame->next;
    }
    return frame;
}

/* The same, unless it is stale. */
static inline struct frame *frames_find(const struct frames *frames, uint64_t global) {
    struct frame *const frame = frames_look_up(frames, global);
    return frame != NULL && frame->epoch == frames->epoch ? frame : NULL;
}

/* The memory that this many frames take. */
size_t cm_frames_footprint(size_t count);
bool cm_frames_open(struct frames *frames, size_t count);
void cm_frames_close(struct frames *frames);

/* Makes every frame stale. */
void cm_frames_begin_epoch(struct frames *frames, uint64_t epoch);

/* The frame for an address, which is an empty one if need be. NULL if all are pinned. */
struct frame *cm_frames_get(struct frames *frames, const struct reach *reach, uint64_t global);

/* Gives consecutive empty frames to up to `*pages` pages, in place of any that they had. Stores how
 * many, and returns the first; or NULL if all are pinned. */
struct frame *cm_frames_take(struct frames *frames, const struct reach *reach, uint64_t page,
                             size_t *pages);

/* Forgets the lines that [global, end) touches, present or coming. */
void cm_frames_drop(struct frames *frames, uint64_t global, uint64_t end);

#endif
