#include "stream.h"

#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 8
};

static size_t slot_bytes(size_t bytes) {
    return (bytes / ALIGNMENT + 3) * ALIGNMENT;
}

static void start(const struct stream *stream, unsigned char *dst, const unsigned char *src,
                  size_t bytes) {
    if (stream->aggregator) {
        REQUIRE_OK(comm_aggregator_copy(stream->aggregator, dst, src, bytes));
    } else {
        REQUIRE_OK(comm_copy(dst, src, bytes, stream->flags));
    }
}

void stream_run(struct stream stream, const size_t sizes[], size_t count) {
    static uint64_t seed;
    seed += 2;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += slot_bytes(sizes[i]);
    }
    REQUIRE(total > 0 && total <= HALF_BYTES, "%zu bytes do not suit the arena", total);
    unsigned char *const dst = end_pointer(stream.dst) + HALF_BYTES;
    unsigned char *const src = end_pointer(stream.src);
    unsigned char *const source = pattern_new(total, seed);
    unsigned char *const expected = pattern_new(total, seed + 1);
    poke(src, source, total);
    poke(dst, expected, total);

    const bool source_is_free_on_return =
        stream.src.plain && stream.src.where == COMM_HOST && !(stream.flags & COMM_NONBLOCKING);
    size_t slot = 0;
    for (size_t i = 0; i < count; i++) {
        /* Aligned words take a path of their own, so each end is aligned half of the time. */
        const size_t to = slot + ALIGNMENT + (i % 4 < 2 ? 0 : i % 7 + 1);
        const size_t from = slot + ALIGNMENT + (i % 2 == 0 ? 0 : i % 5 + 1);
        start(&stream, dst + to, src + from, sizes[i]);
        memcpy(expected + to, source + from, sizes[i]);
        if (source_is_free_on_return) {
            memset(src + from, 0, sizes[i]);
        }
        slot += slot_bytes(sizes[i]);
    }
    if (stream.complete) {
        stream.complete(stream.aggregator);
    } else {
        REQUIRE_OK(comm_fence());
    }

    if (stream.dst.locale == comm_here() && stream.dst.where == COMM_HOST) {
        EXPECT_BYTES(end_arena(stream.dst) + HALF_BYTES, expected, total);
    } else {
        EXPECT_STORED(dst, expected, total);
    }
    free(expected);
    free(source);
}

void stream_run_mixed(struct stream stream) {
    static const size_t SIZES[] = {8, 8, 8, 8, 8, 4,  4,  4,   4,    4,    1,    2,    3,   0,
                                   7, 9, 8, 4, 8, 16, 64, 255, 1022, 1023, 1024, 1025, 5000};
    stream_run(stream, SIZES, COUNT_OF(SIZES));
}
