#include "cache/ahead.h"

#include "cache/state.h"

#include <string.h>

/* Up to this stride at least every other line is read, so whole pages are the cheaper message. */
#define DENSE_STRIDE (2 * CACHE_LINE_BYTES)
#define FIRST_PAGES 2
#define FIRST_ELEMENTS 8
/* A window must survive in the ring while it and the one before it are read, and the next comes. */
#define WINDOWS_PER_SHARE 4

static bool is_dense(const struct read_stream *stream) {
    return stream->bytes == CACHE_PAGE_BYTES;
}

/* Streams that have moved lately share the ring equally. */
static size_t longest_window(const struct cache *cache, const struct read_stream *stream) {
    const struct ahead *const ahead = &cache->ahead;
    size_t sharers = 1;
    for (size_t i = 0; i < ahead->stream_count; i++) {
        const struct read_stream *const other = &ahead->streams[i];
        sharers += other != stream && other->mark != 0 &&
                   ahead->clock - other->moved_at < cache->frames.count;
    }
    const size_t pages = larger(cache->frames.count / WINDOWS_PER_SHARE / sharers, 1);
    if (is_dense(stream)) {
        return smaller(pages, MIB / CACHE_PAGE_BYTES);
    }
    const size_t per_page = larger(CACHE_PAGE_BYTES / magnitude(stream->stride), 1);
    const size_t elements = smaller(pages * per_page, MAX_FETCH_PARTS);
    /* Longer elements often straddle two pages. */
    return stream->bytes > CACHE_LINE_BYTES ? larger(elements / 2, 1) : elements;
}

static size_t elements_left(const struct read_stream *stream, const struct reach *reach) {
    /* The region's last page counts even if it is short. */
    const size_t bytes = is_dense(stream) ? 1 : stream->bytes;
    const uint64_t skip = stream->next - reach->start;
    if (skip > reach->bytes - bytes) {
        return 0;
    }
    return (stream->stride < 0 ? skip : reach->bytes - bytes - skip) / magnitude(stream->stride) +
           1;
}

static uint64_t element(const struct read_stream *stream, size_t index) {
    return stream->next + index * (uint64_t)stream->stride;
}

/* A first window is marked half way, so that a run which ends at once wastes only one message. */
static void move_on(struct cache *cache, const struct reach *reach, struct read_stream *stream,
                    bool first) {
    stream->window = smaller(stream->window * (first ? 1 : 2), longest_window(cache, stream));
    const size_t count = smaller(stream->window, elements_left(stream, reach));
    stream->mark = 0;
    if (count == 0) {
        return;
    }
    if (is_dense(stream)) {
        const uint64_t low = smaller(stream->next, element(stream, count - 1));
        cm_fetch_pages(cache, reach, low, low + count * CACHE_PAGE_BYTES);
    } else {
        cm_fetch_elements(cache, reach, stream->next, stream->bytes, stream->stride, count);
    }
    const uint64_t mark = element(stream, first ? count / 2 : 0);
    struct frame *const frame = frames_find(&cache->frames, mark);
    if (frame != NULL) {
        frame->marked |= lines_of(mark, bytes_in_page(mark, mark + stream->bytes));
        stream->mark = mark;
    }
    stream->next = element(stream, count);
    cache->ahead.clock +=
        count * smaller(magnitude(stream->stride), CACHE_PAGE_BYTES) / CACHE_PAGE_BYTES;
    stream->moved_at = cache->ahead.clock;
}

static struct read_stream *least_useful_stream(struct ahead *ahead) {
    struct read_stream *oldest = &ahead->streams[0];
    for (size_t i = 0; i < ahead->stream_count; i++) {
        struct read_stream *const stream = &ahead->streams[i];
        if (stream->mark == 0) {
            return stream;
        }
        oldest = stream->moved_at < oldest->moved_at ? stream : oldest;
    }
    return ahead->stream_count < AHEAD_STREAMS ? &ahead->streams[ahead->stream_count++] : oldest;
}

static void start_stream(struct cache *cache, const struct reach *reach, const struct miss *miss,
                         size_t bytes, int64_t stride) {
    struct read_stream stream = {.next = miss->global + (uint64_t)stride,
                                 .stride = stride,
                                 .bytes = bytes,
                                 .window = FIRST_ELEMENTS};
    if (magnitude(stride) <= larger(DENSE_STRIDE, 2 * bytes)) {
        stream = (struct read_stream){
            .next = page_of(stride > 0 ? miss->end : miss->first - 1),
            .stride = stride > 0 ? (int64_t)CACHE_PAGE_BYTES : -(int64_t)CACHE_PAGE_BYTES,
            .bytes = CACHE_PAGE_BYTES,
            .window = FIRST_PAGES,
        };
    }
    if (elements_left(&stream, reach) > 0) {
        struct read_stream *const place = least_useful_stream(&cache->ahead);
        *place = stream;
        move_on(cache, reach, place, true);
    }
}

/* Sets the miss's direction, and returns whether it is the third in a row. Strides shorter than a
 * line miss at uneven distances, so this goes by lines. */
static bool continues_run(const struct ahead *ahead, struct miss *miss) {
    for (size_t i = 0; i < ahead->miss_count; i++) {
        const struct miss *const earlier = &ahead->misses[i];
        if (miss->first <= earlier->end && earlier->first <= miss->end) {
            miss->direction = (miss->end > earlier->end) - (miss->first < earlier->first);
            return miss->direction != 0 && miss->direction == earlier->direction;
        }
    }
    return false;
}

/* The stride that leads here from two earlier misses, or 0. Arrays of one size that are read in
 * step also lie at equal distances, so the shortest is the likeliest to go on. */
static int64_t find_stride(const struct ahead *ahead, uint64_t global) {
    int64_t best = 0;
    for (size_t i = 0; i < ahead->miss_count; i++) {
        const uint64_t step = global - ahead->misses[i].global;
        for (size_t j = i + 1; j < ahead->miss_count; j++) {
            if (ahead->misses[j].global == global - 2 * step && step != 0 &&
                (best == 0 || magnitude((int64_t)step) < magnitude(best))) {
                best = (int64_t)step;
            }
        }
    }
    return best;
}

void cm_ahead_missed(struct cache *cache, const struct reach *reach, uint64_t global,
                     size_t bytes) {
    struct ahead *const ahead = &cache->ahead;
    struct miss miss = {.global = global,
                        .first = line_of(global),
                        .end = round_up(global + bytes, CACHE_LINE_BYTES)};
    const int64_t stride =
        continues_run(ahead, &miss) ? miss.direction : find_stride(ahead, global);
    ahead->clock++;
    ahead->miss_count = smaller(ahead->miss_count + 1, AHEAD_MISSES);
    memmove(&ahead->misses[1], &ahead->misses[0], (ahead->miss_count - 1) * sizeof miss);
    ahead->misses[0] = miss;
    if (stride != 0) {
        start_stream(cache, reach, &miss, bytes, stride);
    }
}

void cm_ahead_reading(struct cache *cache, const struct reach *reach, uint64_t global,
                      size_t bytes) {
    struct frame *const frame = frames_find(&cache->frames, global);
    const line_set lines = lines_of(global, bytes);
    if (frame == NULL || (frame->marked & lines) == 0) {
        return;
    }
    frame->marked &= ~lines;
    for (size_t i = 0; i < cache->ahead.stream_count; i++) {
        struct read_stream *const stream = &cache->ahead.streams[i];
        if (page_of(stream->mark) != page_of(global)) {
            continue;
        }
        const line_set its_lines =
            lines_of(stream->mark, bytes_in_page(stream->mark, stream->mark + stream->bytes));
        if ((its_lines & lines) != 0) {
            frame->marked &= ~its_lines;
            move_on(cache, reach, stream, false);
        }
    }
}
