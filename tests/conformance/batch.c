#include "batch.h"

#include "suites.h"

#include <string.h>

/* Sources lie in an arena's first half and destinations in its second, so that one arena can be
 * both ends. Each copy has a slot at the same place in either half. */
#define HALF_BYTES (ARENA_BYTES / 2)

enum {
    GUARD_BYTES = 64,
    ALIGNMENT = 16
};

struct round {
    struct batch batch;
    const struct batch_copy *copies;
    size_t count;
    size_t bytes;
    uint64_t seed;
};

static unsigned char source_image[HALF_BYTES];
static unsigned char expected_image[HALF_BYTES];
static unsigned char actual_image[HALF_BYTES];

comm_flags_t batch_flags(size_t index) {
    static const comm_flags_t SETS[BATCH_FLAG_SETS] = {0,
                                                       COMM_NONBLOCKING,
                                                       COMM_CACHED,
                                                       COMM_UNORDERED | COMM_NONBLOCKING,
                                                       COMM_UNCACHED,
                                                       COMM_UNORDERED,
                                                       COMM_UNCACHED | COMM_NONBLOCKING};
    return SETS[index % BATCH_FLAG_SETS];
}

static void start(void *dst, const void *src, size_t bytes, comm_flags_t flags) {
    const comm_status_t status = comm_copy_bytes(dst, src, bytes, flags);
    const bool may_give_handle = (flags & COMM_NONBLOCKING) && !(flags & COMM_UNORDERED);
    REQUIRE(status == COMM_OK || (status > 0 && may_give_handle),
            "a copy of %zu bytes with flags %" PRIu32 " gave %" PRId64, bytes, flags, status);
    REQUIRE_OK(comm_wait(status));
}

void batch_copy_and_complete(void *dst, const void *src, size_t bytes, comm_flags_t flags) {
    start(dst, src, bytes, flags);
    if (flags & COMM_UNORDERED) {
        REQUIRE_OK(comm_fence());
    }
}

static size_t slot_bytes(const struct batch_copy *copy) {
    return (copy->bytes / ALIGNMENT + 2) * ALIGNMENT + 2 * (size_t)GUARD_BYTES;
}

static void make_copy(const struct round *round, const struct batch_copy *copy, size_t slot) {
    const struct batch *batch = &round->batch;
    const size_t to = HALF_BYTES + slot + GUARD_BYTES + copy->dst_offset;
    const size_t from = slot + GUARD_BYTES + copy->src_offset;
    start(end_pointer(batch->dst) + to, end_pointer(batch->src) + from, copy->bytes, copy->flags);

    const bool unordered = copy->flags & COMM_UNORDERED;
    if (!unordered && batch->dst.locale == batch->driver && batch->dst.where == COMM_HOST) {
        REQUIRE(memcmp(end_arena(batch->dst) + to, source_image + from, copy->bytes) == 0,
                "%zu bytes with flags %" PRIu32 " are wrong on completion", copy->bytes,
                copy->flags);
    }
    if (batch->reuse_source) {
        const bool source_is_buffered =
            batch->src.plain && batch->src.where == COMM_HOST && !(copy->flags & COMM_NONBLOCKING);
        if (unordered && !source_is_buffered) {
            REQUIRE_OK(comm_fence());
        }
        buffer_fill(end_arena(batch->src) + from, copy->bytes, ~round->seed, batch->src.where);
    }
}

static void verify_destination(const struct round *round) {
    const struct end dst = round->batch.dst;
    buffer_move(actual_image, end_arena(dst) + HALF_BYTES, round->bytes, dst.where);
    size_t slot = 0;
    for (size_t i = 0; i < round->count; i++) {
        const struct batch_copy *copy = &round->copies[i];
        unsigned char *expected = expected_image + slot;
        const unsigned char *actual = actual_image + slot;
        const size_t to = GUARD_BYTES + copy->dst_offset;
        const unsigned char *source = source_image + slot + GUARD_BYTES + copy->src_offset;
        memcpy(expected + to, source, copy->bytes);
        REQUIRE(memcmp(actual, expected, slot_bytes(copy)) == 0,
                "locale %d's copy of %zu bytes to offset %zu from offset %zu with flags %" PRIu32
                " %s",
                round->batch.driver, copy->bytes, copy->dst_offset, copy->src_offset, copy->flags,
                memcmp(actual + to, source, copy->bytes) != 0 ? "is wrong" : "changed a guard");
        slot += slot_bytes(copy);
    }
}

static void run_round(const struct round *round) {
    const struct batch *batch = &round->batch;
    const bool owns_dst = batch->dst.locale == comm_here();
    const bool owns_src = batch->src.locale == comm_here();
    if (owns_dst || owns_src) {
        pattern_fill(source_image, round->bytes, round->seed);
    }
    if (owns_src) {
        buffer_move(end_arena(batch->src), source_image, round->bytes, batch->src.where);
    }
    if (owns_dst) {
        pattern_fill(expected_image, round->bytes, round->seed + 1);
        buffer_move(end_arena(batch->dst) + HALF_BYTES, expected_image, round->bytes,
                    batch->dst.where);
    }
    BARRIER();
    size_t slot = 0;
    for (size_t i = 0; i < round->count && batch->driver == comm_here(); i++) {
        make_copy(round, &round->copies[i], slot);
        slot += slot_bytes(&round->copies[i]);
    }
    BARRIER();
    if (owns_dst) {
        verify_destination(round);
    }
    if (owns_src && !batch->reuse_source) {
        buffer_move(actual_image, end_arena(batch->src), round->bytes, batch->src.where);
        REQUIRE(memcmp(actual_image, source_image, round->bytes) == 0, "the source has changed");
    }
}

void batch_run(struct batch batch, const struct batch_copy copies[], size_t count) {
    static uint64_t seed;
    end_describe(batch.dst, batch.src);
    for (size_t done = 0; done < count;) {
        seed += 2;
        struct round round = {.batch = batch, .copies = copies + done, .seed = seed};
        while (done < count && round.bytes + slot_bytes(&copies[done]) <= HALF_BYTES) {
            round.bytes += slot_bytes(&copies[done++]);
            round.count++;
        }
        REQUIRE(round.count > 0, "a copy does not fit the arena");
        run_round(&round);
    }
}
