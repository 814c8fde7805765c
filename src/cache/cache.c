/* Cached reads and writes.
 *
 * A line is never dirty: a write updates it and also goes into the thread's batch. So a line may be
 * forgotten at any time, and an acquire only has to raise the epoch. */
#include "cache/cache.h"

#include "base/job.h"
#include "batch/behind.h"
#include "cache/state.h"

/* The lines of an element this small must come from one fetch, or it could be torn. */
#define WORD_BYTES 8

/* Everything that a call fetches is stamped with the epoch that it saw here, beforehand. */
static void catch_up(struct cache *cache) {
    const uint64_t epoch = cache_epoch(cache);
    if (epoch != cache->frames.epoch) {
        cm_frames_begin_epoch(&cache->frames, epoch);
        ahead_forget(&cache->ahead);
    }
}

/* Finds the range's region, and the cache if it serves that. Otherwise returns CACHE_DECLINED or
 * an explained error. */
static inline comm_status_t enter(uint64_t global, size_t bytes, struct reach *reach,
                                  struct cache **cache) {
    const comm_status_t status = cm_reach(global, bytes, true, reach);
    if (status != COMM_OK) {
        return status;
    }
    if (reach->locale == cm_job.here || (reach->address != NULL && !reach->on_gpu)) {
        return CACHE_DECLINED;
    }
    if (*cache == NULL && (*cache = cm_cache_create()) == NULL) {
        return CACHE_DECLINED;
    }
    catch_up(*cache);
    return COMM_OK;
}

/* Only in an exposure that starts at an odd address can an aligned word straddle two lines. */
static bool is_split_word(const struct reach *reach, uint64_t global, size_t bytes) {
    return bytes <= WORD_BYTES && line_of(global) != line_of(global + bytes - 1) &&
           reach_low_bits(reach, global) % bytes == 0;
}

/* Copies a range out if all of it is present, or once it has come. */
static bool read_lines(struct cache *cache, void *host, uint64_t global, size_t bytes) {
    const uint64_t end = global + bytes;
    bool present = true;
    for (uint64_t at = global; at < end; at += bytes_in_page(at, end)) {
        cm_fetch_await(cache, at, bytes_in_page(at, end));
        const struct frame *const frame = frames_find(&cache->frames, at);
        present &= frame != NULL && (lines_of(at, bytes_in_page(at, end)) & ~frame->present) == 0;
    }
    for (uint64_t at = global; present && at < end; at += bytes_in_page(at, end)) {
        const struct frame *const frame = frames_find(&cache->frames, at);
        communication_inline_move((uintptr_t)host + (at - global),
                                  (uintptr_t)frame->data + at % CACHE_PAGE_BYTES,
                                  bytes_in_page(at, end));
    }
    return present;
}

static __attribute__((noinline)) comm_status_t read_slowly(struct cache *cache, void *host,
                                                           uint64_t global, size_t bytes) {
    struct reach reach;
    comm_status_t status = enter(global, bytes, &reach, &cache);
    if (status != COMM_OK) {
        return status;
    }
    const uint64_t end = global + bytes;
    if (is_split_word(&reach, global, bytes)) {
        cm_written_finish(&cache->written, global, end);
        return CACHE_DECLINED;
    }
    /* Before any wait, so that the next window travels meanwhile. */
    for (uint64_t at = global; at < end; at += bytes_in_page(at, end)) {
        cm_ahead_reading(cache, &reach, at, bytes_in_page(at, end));
    }
    if (read_lines(cache, host, global, bytes)) {
        count_one(&cache->hits);
        return COMM_OK;
    }
    count_one(&cache->misses);
    status = cm_fetch_now(cache, &reach, host, global, bytes);
    if (status == COMM_OK) {
        cm_ahead_missed(cache, &reach, global, bytes);
    }
    return status;
}

comm_status_t cm_cache_read(void *host, uint64_t global, size_t bytes) {
    struct cache *const cache = cache_of_thread();
    const struct frame *const frame = cache ? frames_look_up(&cache->frames, global) : NULL;
    const uint64_t skip = global % CACHE_PAGE_BYTES;
    if (frame == NULL || frame->epoch != cache_epoch(cache) || skip + bytes > frame->bytes ||
        skip % CACHE_LINE_BYTES + bytes > CACHE_LINE_BYTES ||
        (frame->present & ~frame->marked & lines_of(global, 1)) == 0) {
        return read_slowly(cache, host, global, bytes);
    }
    communication_inline_move((uintptr_t)host, (uintptr_t)frame->data + skip, bytes);
    count_one(&cache->hits);
    return COMM_OK;
}

/* A line that is coming is awaited and then patched. Dropping it instead would make a loop that
 * writes just ahead of its reads miss on every line. */
static void update_lines(struct cache *cache, uint64_t global, const char *data, size_t bytes) {
    const struct frame *const frame = frames_find(&cache->frames, global);
    if (frame == NULL) {
        return;
    }
    if (frame->coming != 0) {
        cm_fetch_await(cache, global, bytes);
    }
    communication_inline_move((uintptr_t)frame->data + global % CACHE_PAGE_BYTES, (uintptr_t)data,
                              bytes);
}

comm_status_t cm_cache_write(uint64_t global, const void *host, size_t bytes, struct site site) {
    struct cache *cache = cache_of_thread();
    struct reach reach;
    comm_status_t status = enter(global, bytes, &reach, &cache);
    if (status != COMM_OK) {
        return status;
    }
    const uint64_t end = global + bytes;
    cm_written_add(&cache->written, global, end);
    status = cm_write_behind(&reach, global, host, bytes, site);
    if (status != COMM_OK) {
        return status;
    }
    for (uint64_t at = global; at < end; at += bytes_in_page(at, end)) {
        update_lines(cache, at, (const char *)host + (at - global), bytes_in_page(at, end));
    }
    return COMM_OK;
}

void cm_cache_bypass(uint64_t address, size_t bytes, bool writes) {
    struct cache *const cache = cache_of_thread();
    if (cache == NULL || !communication_address_is_global(address) || bytes == 0) {
        return;
    }
    const uint64_t end = address + smaller(bytes, UINT64_MAX - address);
    cm_written_finish(&cache->written, address, end);
    if (writes) {
        catch_up(cache);
        cm_frames_drop(&cache->frames, address, end);
    }
}

comm_status_t cm_cache_prefetch(uint64_t global, size_t bytes) {
    struct cache *cache = cache_of_thread();
    struct reach reach;
    const comm_status_t status = enter(global, bytes, &reach, &cache);
    if (status != COMM_OK) {
        return status == CACHE_DECLINED ? COMM_OK : status;
    }
    cm_fetch_make_room(cache);
    if (bytes <= SMALL_BYTES) {
        cm_fetch_elements(cache, &reach, global, bytes, 0, 1);
    } else {
        const uint64_t limit = page_of(global) + cache->frames.count * CACHE_PAGE_BYTES;
        cm_fetch_pages(cache, &reach, global, smaller(global + bytes, limit));
    }
    return COMM_OK;
}
