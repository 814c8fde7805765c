#include "cache/fetch.h"

#include "batch/behind.h"
#include "cache/state.h"
#include "completion/progress.h"
#include "completion/wait.h"
#include "routes/transfer.h"

#include <stdlib.h>

struct fetch {
    /* With several parts, only its operation is used. */
    struct transfer transfer;
    int32_t locale;
    size_t count;
    /* Each fills lines of one frame, or of consecutive ones. */
    struct wanted parts[];
};

static void announce(struct cache *cache) {
    count_one(&cache->record->fetches);
    communication_thread_v1.unsettled = 1;
}

static void prepare(struct transfer *transfer, void *host, uint64_t global, size_t bytes) {
    const struct end dst = {.kind = END_HOST, .device = -1, .address = host};
    cm_transfer_prepare(transfer, dst, cm_end_global(global), bytes);
    transfer->whole_words = true;
}

static struct frame *first_frame(const struct frames *frames, const struct wanted *part) {
    return &frames->ring[(size_t)((char *)part->host - frames->data) / CACHE_PAGE_BYTES];
}

static void add_part(struct cache *cache, struct fetch *fetch, struct frame *frame, uint64_t global,
                     uint64_t end) {
    cm_written_finish(&cache->written, global, end);
    fetch->parts[fetch->count++] = (struct wanted){.global = global,
                                                   .host = frame->data + global % CACHE_PAGE_BYTES,
                                                   .bytes = (uint32_t)(end - global)};
    for (; global < end; global += bytes_in_page(global, end), frame++) {
        frame->coming |= lines_of(global, bytes_in_page(global, end));
        frame->pins++;
    }
}

/* A frame that was dropped meanwhile has nothing coming, so it gains nothing. */
static void retire(struct cache *cache, struct fetch *fetch, bool arrived) {
    for (const struct wanted *part = fetch->parts; part < fetch->parts + fetch->count; part++) {
        struct frame *frame = first_frame(&cache->frames, part);
        const uint64_t end = part->global + part->bytes;
        for (uint64_t at = part->global; at < end; at += bytes_in_page(at, end), frame++) {
            const line_set lines = frame->coming & lines_of(at, bytes_in_page(at, end));
            frame->present |= arrived ? lines : 0;
            frame->coming &= ~lines;
            frame->pins--;
        }
    }
    free(fetch->transfer.operation.reason);
    free(fetch);
}

static void retire_finished(struct cache *cache) {
    struct fetches *const fetches = &cache->fetches;
    size_t kept = 0;
    for (size_t i = 0; i < fetches->count; i++) {
        struct fetch *const fetch = fetches->list[i];
        if (cm_operation_is_done(&fetch->transfer.operation)) {
            retire(cache, fetch, fetch->transfer.operation.status == COMM_OK);
        } else {
            fetches->list[kept++] = fetch;
        }
    }
    fetches->count = kept;
}

static void await(struct cache *cache, struct fetch *fetch) {
    cm_wait(
        &(const struct wait){.done = cm_operation_is_done, .context = &fetch->transfer.operation});
    retire_finished(cache);
}

/* NULL if there is no room for another. */
static struct fetch *create(struct cache *cache, const struct reach *reach, size_t parts) {
    retire_finished(cache);
    struct fetch *const fetch = cache->fetches.count < MAX_FETCHES
                                    ? calloc(1, sizeof *fetch + parts * sizeof(struct wanted))
                                    : NULL;
    if (fetch != NULL) {
        fetch->locale = reach->locale;
    }
    return fetch;
}

static void start(struct cache *cache, struct fetch *fetch) {
    struct operation *const operation = &fetch->transfer.operation;
    if (fetch->count == 0) {
        free(fetch);
        return;
    }
    announce(cache);
    if (fetch->count == 1) {
        const struct wanted *const part = &fetch->parts[0];
        prepare(&fetch->transfer, part->host, part->global, part->bytes);
        cm_engine_lock();
        operation->task.run(&operation->task);
        cm_engine_run();
        cm_engine_unlock();
        cm_progress_hand_back();
    } else if (cm_fetch_many(fetch->locale, fetch->parts, fetch->count, operation) < 0) {
        retire(cache, fetch, false);
        return;
    }
    cache->fetches.list[cache->fetches.count++] = fetch;
}

comm_status_t cm_fetch_now(struct cache *cache, const struct reach *reach, void *host,
                           uint64_t global, size_t bytes) {
    /* The lines may straddle two frames, and the read must succeed even if none is free. */
    _Alignas(CACHE_LINE_BYTES) char lines[SMALL_BYTES + 2 * CACHE_LINE_BYTES];
    const uint64_t first = line_of(global);
    const uint64_t end = lines_end(reach, global + bytes);
    cm_written_finish(&cache->written, first, end);
    announce(cache);
    struct transfer transfer;
    prepare(&transfer, lines, first, end - first);
    const comm_status_t status = cm_operation_run(&transfer.operation);
    if (status != COMM_OK) {
        return status;
    }
    communication_inline_move((uintptr_t)host, (uintptr_t)&lines[global - first], bytes);
    retire_finished(cache);
    for (uint64_t at = first; at < end; at += bytes_in_page(at, end)) {
        struct frame *const frame = cm_frames_get(&cache->frames, reach, at);
        if (frame != NULL) {
            memcpy(frame->data + at % CACHE_PAGE_BYTES, &lines[at - first], bytes_in_page(at, end));
            frame->present |= lines_of(at, bytes_in_page(at, end));
        }
    }
    return COMM_OK;
}

static bool has_whole_page(const struct frames *frames, uint64_t page) {
    const struct frame *const frame = frames_find(frames, page);
    return frame != NULL && (frame->present | frame->coming) == lines_of(page, frame->bytes);
}

void cm_fetch_pages(struct cache *cache, const struct reach *reach, uint64_t global, uint64_t end) {
    struct frames *const frames = &cache->frames;
    const uint64_t region_end = reach->start + reach->bytes;
    uint64_t page = page_of(global);
    end = round_up(smaller(end, region_end), CACHE_PAGE_BYTES);
    /* Pages in the middle are fetched again, since that is cheaper than more messages. */
    while (page < end && has_whole_page(frames, page)) {
        page += CACHE_PAGE_BYTES;
    }
    while (page < end && has_whole_page(frames, end - CACHE_PAGE_BYTES)) {
        end -= CACHE_PAGE_BYTES;
    }
    while (page < end) {
        size_t pages = smaller(end - page, PIECE_BYTES) / CACHE_PAGE_BYTES;
        struct fetch *const fetch = create(cache, reach, 1);
        struct frame *const first = fetch ? cm_frames_take(frames, reach, page, &pages) : NULL;
        if (first == NULL) {
            free(fetch);
            return;
        }
        add_part(cache, fetch, first, page, smaller(page + pages * CACHE_PAGE_BYTES, region_end));
        start(cache, fetch);
        page += pages * CACHE_PAGE_BYTES;
    }
}

/* Adds a part for each run of absent lines in [global, end), which starts on a line. */
static void add_absent_lines(struct cache *cache, struct fetch *fetch, const struct reach *reach,
                             uint64_t global, uint64_t end, size_t most_parts) {
    while (global < end && fetch->count < most_parts) {
        struct frame *const frame = cm_frames_get(&cache->frames, reach, global);
        if (frame == NULL) {
            return;
        }
        const uint64_t limit = global + bytes_in_page(global, end);
        uint64_t past = global;
        while (past < limit && ((frame->present | frame->coming) & lines_of(past, 1)) == 0) {
            past += CACHE_LINE_BYTES;
        }
        if (past > global) {
            add_part(cache, fetch, frame, global, smaller(past, limit));
        }
        global = larger(past, global + CACHE_LINE_BYTES);
    }
}

void cm_fetch_elements(struct cache *cache, const struct reach *reach, uint64_t global,
                       size_t bytes, int64_t stride, size_t count) {
    /* An element may straddle two pages. */
    const size_t most_parts = smaller(2 * count, MAX_FETCH_PARTS);
    struct fetch *const fetch = create(cache, reach, most_parts);
    if (fetch == NULL) {
        return;
    }
    for (size_t i = 0; i < count; i++, global += (uint64_t)stride) {
        add_absent_lines(cache, fetch, reach, line_of(global), lines_end(reach, global + bytes),
                         most_parts);
    }
    start(cache, fetch);
}

void cm_fetch_await(struct cache *cache, uint64_t global, size_t bytes) {
    const struct frame *const frame = frames_find(&cache->frames, global);
    const int32_t locale = (int32_t)communication_address_locale(global);
    while (frame != NULL && (frame->coming & lines_of(global, bytes)) != 0) {
        /* One owner answers in order, near enough, so its older fetches cost no extra wait. */
        struct fetch **oldest = cache->fetches.list;
        while ((*oldest)->locale != locale) {
            oldest++;
        }
        await(cache, *oldest);
    }
}

void cm_fetch_make_room(struct cache *cache) {
    if (cache->fetches.count == MAX_FETCHES) {
        await(cache, cache->fetches.list[0]);
    }
}

void cm_fetch_drain(struct cache *cache) {
    while (cache->fetches.count > 0) {
        await(cache, cache->fetches.list[0]);
    }
}
