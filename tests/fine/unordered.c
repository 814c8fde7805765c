/* Unordered copies move the right bytes. */
#include "stream.h"
#include "suites.h"

#include <stdlib.h>
#include <string.h>

static void copy_mixed_sizes(struct end dst, struct end src) {
    static const comm_flags_t HINTS[] = {0, COMM_CACHED, COMM_UNCACHED};
    static size_t turn;
    const comm_flags_t flags = COMM_UNORDERED | HINTS[turn++ % COUNT_OF(HINTS)];
    stream_run_mixed((struct stream){.dst = dst, .src = src, .flags = flags});
    stream_run_mixed((struct stream){.dst = dst, .src = src, .flags = flags | COMM_NONBLOCKING});
}

START_TEST(mixed_sizes_arrive_between_every_pair_of_ends) {
    drive_each_pair(copy_mixed_sizes);
}
END_TEST

static void copy_every_size(struct end end) {
    size_t sizes[1040];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        sizes[i] = i + 1;
    }
    const struct end own = end_private(DRIVER, COMM_HOST);
    stream_run((struct stream){.dst = end, .src = own, .flags = COMM_UNORDERED}, sizes,
               COUNT_OF(sizes));
    stream_run((struct stream){.dst = own, .src = end, .flags = COMM_UNORDERED}, sizes,
               COUNT_OF(sizes));
}

START_TEST(every_size_arrives_up_to_past_the_batching_limit) {
    drive_each_route(copy_every_size);
}
END_TEST

/* Runs in which both ends, one end or neither continues the copy before. */
static void copy_neighbours(struct end dst_end, struct end src_end) {
    enum {
        BYTES = 2048
    };
    static uint64_t random;
    unsigned char *const dst = end_pointer(dst_end) + HALF_BYTES;
    unsigned char *const src = end_pointer(src_end);
    unsigned char source[BYTES];
    unsigned char expected[BYTES] = {0};
    pattern_fill(source, BYTES, random);
    poke(src, source, BYTES);
    poke(dst, expected, BYTES);
    for (size_t to = 0, from = 0; to < BYTES - 64 && from < BYTES - 64;) {
        const size_t bytes = 1 + pattern_random_below(&random, 48);
        REQUIRE_OK(comm_copy(dst + to, src + from, bytes, COMM_UNORDERED));
        memcpy(expected + to, source + from, bytes);
        to += bytes + (pattern_random_below(&random, 5) == 0);
        from += bytes + (pattern_random_below(&random, 5) == 0);
    }
    REQUIRE_OK(comm_fence());
    EXPECT_STORED(dst, expected, BYTES);
}

START_TEST(copies_that_nearly_adjoin_are_kept_apart) {
    drive_each_pair(copy_neighbours);
}
END_TEST

static void copy_onto_itself(struct end end) {
    static const size_t SIZES[] = {4, 8, 9, 300, 1023, 1024};
    unsigned char expected[COUNT_OF(SIZES)][2][1032];
    unsigned char *const far = end_pointer(end);
    pattern_fill(expected, sizeof expected, 1);
    poke(far, expected, sizeof expected);
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        for (size_t up = 0; up < 2; up++) {
            unsigned char *const slot = far + (2 * i + up) * sizeof expected[0][0];
            REQUIRE_OK(comm_copy(slot + 3 * up, slot + 3 * !up, SIZES[i], COMM_UNORDERED));
            memmove(expected[i][up] + 3 * up, expected[i][up] + 3 * !up, SIZES[i]);
        }
    }
    REQUIRE_OK(comm_fence());
    EXPECT_STORED(far, expected, sizeof expected);
}

START_TEST(a_copy_that_overlaps_itself_acts_as_memmove) {
    drive_each_route(copy_onto_itself);
}
END_TEST

/* Every locale sends each word of its pattern to a place of its own, on locale after locale. */
static void exchange_words(struct end kind, size_t size, size_t count) {
    const size_t locales = (size_t)comm_num_locales();
    const size_t here = (size_t)comm_here();
    unsigned char *const out = pattern_new(count * size, here + size);
    unsigned char *const back = system_allocate(count * size);
    for (int get = 0; get < 2; get++) {
        for (size_t i = 0; i < count; i++) {
            const size_t word = scattered(i, count);
            unsigned char *const far =
                comm_on(end_arena(kind), (int)((word + here) % locales)) + word * size;
            REQUIRE_OK(get ? comm_copy(back + word * size, far, size, COMM_UNORDERED)
                           : comm_copy(far, out + word * size, size, COMM_UNORDERED));
        }
        BARRIER();
    }
    EXPECT_BYTES(back, out, count * size);

    buffer_move(back, end_arena(kind), count * size, kind.where);
    for (size_t sender = 0; sender < locales; sender++) {
        pattern_fill(out, count * size, sender + size);
        for (size_t word = (here + locales - sender) % locales; word < count; word += locales) {
            EXPECT_BYTES(back + word * size, out + word * size, size);
        }
    }
    BARRIER();
    free(back);
    free(out);
}

START_TEST(all_locales_exchange_more_words_than_the_buffers_hold) {
    const struct ends own = ends_shared_by(comm_here());
    for (size_t i = 0; i < own.count; i++) {
        end_describe(own.at[i], own.at[i]);
        exchange_words(own.at[i], i % 2 ? 4 : 8, 256 * KIB);
        exchange_words(own.at[i], 12, 32 * KIB);
    }
}
END_TEST

/* A batch names its region once, so each change of region, size or direction must start anew. */
START_TEST(one_stream_alternates_between_regions_sizes_and_directions) {
    enum {
        WORDS = 2048,
        BYTES = WORDS * 8
    };
    const struct ends ends = ends_shared_by(job_next());
    unsigned char *const out = pattern_new(BYTES, 0);
    unsigned char *const back = system_allocate(BYTES);
    unsigned char *const expected_back = system_allocate(BYTES);
    unsigned char *const expected = system_allocate(ends.count * BYTES);
    pattern_fill(expected, ends.count * BYTES, 1);
    for (size_t i = 0; i < ends.count; i++) {
        poke(end_pointer(ends.at[i]), expected + i * BYTES, BYTES);
    }
    uint64_t random = 0;
    for (size_t at = 0; at < BYTES; at += 8) {
        const size_t region = pattern_random_below(&random, ends.count);
        const size_t size = (size_t)8 >> pattern_random_below(&random, 3);
        unsigned char *const far = end_pointer(ends.at[region]) + at;
        if (pattern_random_below(&random, 2)) {
            REQUIRE_OK(comm_copy(far, out + at, size, COMM_UNORDERED));
            memcpy(expected + region * BYTES + at, out + at, size);
        } else {
            REQUIRE_OK(comm_copy(back + at, far, size, COMM_UNORDERED));
            memcpy(expected_back + at, expected + region * BYTES + at, size);
        }
    }
    REQUIRE_OK(comm_fence());
    EXPECT_BYTES(back, expected_back, BYTES);
    for (size_t i = 0; i < ends.count; i++) {
        EXPECT_STORED(end_pointer(ends.at[i]), expected + i * BYTES, BYTES);
    }
    free(expected);
    free(expected_back);
    free(back);
    free(out);
}
END_TEST

/* The second small exposure gets addresses that lay inside the large one a moment before. */
START_TEST(puts_reach_regions_that_replace_a_larger_one) {
    char *const large = calloc(40, MIB);
    ck_assert_ptr_nonnull(large);
    for (uint64_t round = 1; round <= 20; round++) {
        uint64_t *const whole = comm_expose_symmetric(large, 40 * MIB);
        REQUIRE_OK(comm_copy(comm_on(whole, job_next()), &round, 1, COMM_UNORDERED));
        REQUIRE_OK(comm_unexpose(large));
        uint64_t small[2][4] = {{0}};
        ck_assert_ptr_nonnull(comm_expose_symmetric(small[0], sizeof small[0]));
        uint64_t *const second = comm_expose_symmetric(small[1], sizeof small[1]);
        REQUIRE_OK(comm_copy(comm_on(second, job_next()), &round, 1, COMM_UNORDERED));
        REQUIRE_OK(comm_copy(comm_on(second, job_next()) + 2, &round, 1, COMM_UNORDERED));
        BARRIER();
        ck_assert(small[1][0] == round && small[1][2] == round);
        REQUIRE_OK(comm_unexpose(small[0]));
        REQUIRE_OK(comm_unexpose(small[1]));
    }
    free(large);
}
END_TEST

START_TEST(a_batch_does_not_outlive_its_region) {
    for (uint64_t round = 1; round <= 6; round++) {
        const size_t count = round % 2 ? 1000 : 100;
        uint64_t *const own = system_allocate(count * sizeof *own);
        uint64_t *const far = comm_on(comm_expose_symmetric(own, count * sizeof *own), job_next());
        for (size_t i = 0; i < count; i++) {
            REQUIRE_OK(comm_copy(far + i, &round, 1, COMM_UNORDERED));
        }
        BARRIER();
        REQUIRE_OK(comm_unexpose(own));
        for (size_t i = 0; i < count; i++) {
            REQUIRE(own[i] == round, "word %zu is %" PRIu64 " in round %" PRIu64, i, own[i], round);
        }
        free(own);
    }
}
END_TEST

void suite_unordered(void) {
    harness_run_together(mixed_sizes_arrive_between_every_pair_of_ends);
    harness_run_together(every_size_arrives_up_to_past_the_batching_limit);
    harness_run_together(copies_that_nearly_adjoin_are_kept_apart);
    harness_run_together(a_copy_that_overlaps_itself_acts_as_memmove);
    harness_run_together(all_locales_exchange_more_words_than_the_buffers_hold);
    harness_run_together(one_stream_alternates_between_regions_sizes_and_directions);
    harness_run_together(puts_reach_regions_that_replace_a_larger_one);
    harness_run_together(a_batch_does_not_outlive_its_region);
}
