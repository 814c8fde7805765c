#include "cache/frames.h"

#include <stdlib.h>

/* At least two buckets for each frame. */
static unsigned index_bits(size_t count) {
    return 65 - (unsigned)__builtin_clzll(count - 1);
}

size_t cm_frames_footprint(size_t count) {
    return count * (CACHE_PAGE_BYTES + sizeof(struct frame)) +
           (sizeof(struct frame *) << index_bits(count));
}

bool cm_frames_open(struct frames *frames, size_t count) {
    *frames = (struct frames){
        .index = calloc((size_t)1 << index_bits(count), sizeof(struct frame *)),
        .index_shift = 64 - index_bits(count),
        .ring = calloc(count, sizeof(struct frame)),
        .data = aligned_alloc(CACHE_PAGE_BYTES, count * CACHE_PAGE_BYTES),
        .count = count,
        .low = UINT64_MAX,
    };
    if (frames->index == NULL || frames->ring == NULL || frames->data == NULL) {
        cm_frames_close(frames);
        return false;
    }
    return true;
}

void cm_frames_close(struct frames *frames) {
    free(frames->data);
    free(frames->ring);
    free(frames->index);
}

void cm_frames_begin_epoch(struct frames *frames, uint64_t epoch) {
    frames->epoch = epoch;
    frames->low = UINT64_MAX;
    frames->high = 0;
}

static void vacate(struct frames *frames, struct frame *frame) {
    if (frame == NULL || frame->page == 0) {
        return;
    }
    struct frame **link = frames_bucket(frames, frame->page);
    while (*link != frame) {
        link = &(*link)->next;
    }
    *link = frame->next;
    *frame = (struct frame){.pins = frame->pins};
}

static void assign(struct frames *frames, struct frame *frame, const struct reach *reach,
                   uint64_t page) {
    vacate(frames, frame);
    vacate(frames, frames_look_up(frames, page));
    struct frame **const bucket = frames_bucket(frames, page);
    *frame = (struct frame){
        .page = page,
        .epoch = frames->epoch,
        .next = *bucket,
        .data = frames->data + (size_t)(frame - frames->ring) * CACHE_PAGE_BYTES,
        .bytes = (uint16_t)bytes_in_page(page, reach->start + reach->bytes),
    };
    *bucket = frame;
    frames->low = smaller(frames->low, page);
    frames->high = larger(frames->high, page + CACHE_PAGE_BYTES);
}

struct frame *cm_frames_take(struct frames *frames, const struct reach *reach, uint64_t page,
                             size_t *pages) {
    /* Waiting for a pinned frame would let one slow peer hold up reads from the others. */
    for (size_t tried = 0; frames->ring[frames->hand].pins > 0; tried++) {
        if (tried == frames->count) {
            return NULL;
        }
        frames->hand = (frames->hand + 1) % frames->count;
    }
    struct frame *const first = &frames->ring[frames->hand];
    const size_t most = smaller(*pages, frames->count - frames->hand);
    size_t taken = 0;
    for (; taken < most && first[taken].pins == 0; taken++) {
        assign(frames, &first[taken], reach, page + taken * CACHE_PAGE_BYTES);
    }
    frames->hand = (frames->hand + taken) % frames->count;
    *pages = taken;
    return first;
}

struct frame *cm_frames_get(struct frames *frames, const struct reach *reach, uint64_t global) {
    struct frame *const frame = frames_find(frames, global);
    size_t pages = 1;
    return frame != NULL ? frame : cm_frames_take(frames, reach, page_of(global), &pages);
}

static void drop_lines(struct frames *frames, struct frame *frame, uint64_t global, uint64_t end) {
    if (frame == NULL || frame->page >= end || frame->page + CACHE_PAGE_BYTES <= global) {
        return;
    }
    const uint64_t from = larger(global, frame->page);
    const line_set lines = lines_of(from, bytes_in_page(from, end));
    frame->present &= ~lines;
    /* The old fetch will still write these lines, so a new one needs other memory. */
    if ((frame->coming & lines) != 0) {
        vacate(frames, frame);
    }
}

void cm_frames_drop(struct frames *frames, uint64_t global, uint64_t end) {
    global = larger(global, frames->low);
    end = smaller(end, frames->high);
    if (global >= end) {
        return;
    }
    if ((end - global) / CACHE_PAGE_BYTES > frames->count) {
        for (size_t i = 0; i < frames->count; i++) {
            drop_lines(frames, &frames->ring[i], global, end);
        }
        return;
    }
    for (uint64_t page = page_of(global); page < end; page += CACHE_PAGE_BYTES) {
        drop_lines(frames, frames_find(frames, page), global, end);
    }
}
