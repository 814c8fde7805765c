/* What the cache saves, as the counters show it. */
#include "words.h"

/* Twice what the cache holds. */
#define LONG_WORDS (2 * MIB / sizeof(uint64_t))
/* Three misses start a stream. */
#define STREAM_MISSES 3

START_TEST(a_line_is_fetched_once) {
    const struct words words = words_create(PAGE_WORDS);
    for (size_t i = 0; i < 10 * LINE_WORDS; i++) {
        EXPECT_WORD(&words.far[i % LINE_WORDS], i % LINE_WORDS);
    }
    ck_assert_uint_eq(count_misses(), 1);
    ck_assert_uint_eq(count_hits(), 10 * LINE_WORDS - 1);
    ck_assert_uint_le(count_messages(), 1);
    comm_counters_reset();
    EXPECT_WORD(words.far, 0);
    ck_assert_uint_eq(count_misses(), 0);
    ck_assert_uint_eq(count_hits(), 1);
    words_destroy(words);
}
END_TEST

START_TEST(a_run_is_read_ahead_in_either_direction) {
    static const ptrdiff_t STRIDES[] = {1, -1, 3, -3, 13, -13};
    const struct words words = words_create(LONG_WORDS);
    for (size_t s = 0; s < COUNT_OF(STRIDES); s++) {
        harness_describe("stride %td", STRIDES[s]);
        words_start_afresh();
        for (size_t i = STRIDES[s] > 0 ? 0 : LONG_WORDS - 1; i < LONG_WORDS;
             i += (size_t)STRIDES[s]) {
            EXPECT_WORD(&words.far[i], i);
        }
        ck_assert_uint_eq(count_misses(), STREAM_MISSES);
        ck_assert_uint_le(count_messages(), 24);
    }
    words_destroy(words);
}
END_TEST

START_TEST(a_long_stride_is_read_ahead_without_the_gaps) {
    static const ptrdiff_t STRIDES[] = {40, -40, 128, 257, -257};
    const size_t count = 1000;
    const struct words words = words_create(LONG_WORDS);
    for (size_t s = 0; s < COUNT_OF(STRIDES); s++) {
        harness_describe("stride %td", STRIDES[s]);
        words_start_afresh();
        size_t at = STRIDES[s] > 0 ? 0 : LONG_WORDS - 1;
        for (size_t i = 0; i < count; i++, at += (size_t)STRIDES[s]) {
            EXPECT_WORD(&words.far[at], at);
        }
        ck_assert_uint_eq(count_misses(), STREAM_MISSES);
        ck_assert_uint_le(count_messages(), 16);
        ck_assert_uint_le(comm_counter("network-bytes"), 2 * count * 80);
    }
    words_destroy(words);
}
END_TEST

START_TEST(several_streams_are_read_ahead_at_once) {
    const size_t streams = 8;
    const size_t share = LONG_WORDS / streams;
    const struct words words = words_create(LONG_WORDS);
    for (size_t i = 0; i < share; i++) {
        for (size_t s = 0; s < streams; s++) {
            const size_t at = s * share + (s % 4 == 3 ? share - 1 - i : i);
            EXPECT_WORD(&words.far[at], at);
        }
    }
    ck_assert_uint_le(count_misses(), 8 * streams);
    ck_assert_uint_le(count_messages(), 32 * streams);

    words_start_afresh();
    for (size_t i = 0; i < 400; i++) {
        for (size_t s = 0; s < 4; s++) {
            const size_t at = s * (LONG_WORDS / 4) + i * 160;
            EXPECT_WORD(&words.far[at], at);
        }
    }
    ck_assert_uint_le(count_misses(), 32);
    ck_assert_uint_le(count_messages(), 100);
    words_destroy(words);
}
END_TEST

START_TEST(scattered_reads_cost_one_line_each) {
    const size_t count = 300;
    const struct words words = words_create(LONG_WORDS);
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        const size_t at = pattern_random_below(&state, LONG_WORDS);
        EXPECT_WORD(&words.far[at], at);
    }
    ck_assert_uint_eq(count_hits() + count_misses(), count);
    ck_assert_uint_le(count_messages(), count + count / 100);
    ck_assert_uint_le(comm_counter("network-bytes"), count * 80);
    words_destroy(words);
}
END_TEST

START_TEST(writes_travel_in_batches) {
    const struct words words = words_create(LONG_WORDS / 8);
    for (size_t i = 0; i < words.count; i++) {
        words_write(&words.far[i], i + 5);
    }
    REQUIRE_OK(comm_fence());
    ck_assert_uint_le(count_messages(), words.count / 200);
    words_expect_own(words, 5);
    words_destroy(words);
}
END_TEST

START_TEST(reads_do_not_wait_for_writes_elsewhere) {
    const struct words from = words_create(LONG_WORDS / 8);
    const struct words to = words_create(from.count);
    for (size_t i = 0; i < from.count; i++) {
        EXPECT_WORD(&from.far[i], i);
        words_write(&from.far[i], i + 1);
        words_write(&to.far[i], i + 2);
    }
    ck_assert_uint_eq(count_misses(), STREAM_MISSES);
    ck_assert_uint_le(count_messages(), from.count / 100);
    words_expect_own(from, 1);
    words_expect_own(to, 2);
    words_destroy(to);
    words_destroy(from);
}
END_TEST

START_TEST(a_page_or_more_goes_round_the_cache) {
    const struct words words = words_create(2 * PAGE_WORDS);
    uint64_t page[PAGE_WORDS] = {0};
    REQUIRE_OK(comm_copy_bytes(page, words.far, sizeof page, COMM_CACHED));
    ck_assert_uint_eq(page[PAGE_WORDS - 1], PAGE_WORDS - 1);
    ck_assert_uint_eq(count_hits() + count_misses(), 0);
    for (int i = 0; i < 2; i++) {
        REQUIRE_OK(comm_copy_bytes(page, &words.far[9], sizeof page - 1, COMM_CACHED));
        ck_assert_uint_eq(page[PAGE_WORDS - 2], PAGE_WORDS + 7);
    }
    ck_assert_uint_eq(count_misses(), 1);
    ck_assert_uint_eq(count_hits(), 1);
    words_destroy(words);
}
END_TEST

START_TEST(prefetched_memory_hits) {
    const struct words words = words_create(LONG_WORDS);
    const size_t scattered = 100;
    for (size_t i = 0; i < scattered; i++) {
        REQUIRE_OK(comm_prefetch(&words.far[i * i * 17], 1));
    }
    for (size_t i = 0; i < scattered; i++) {
        EXPECT_WORD(&words.far[i * i * 17], i * i * 17);
    }
    ck_assert_uint_eq(count_misses(), 0);

    words_start_afresh();
    REQUIRE_OK(comm_prefetch(&words.far[5], LONG_WORDS - 5));
    for (size_t i = 5; i < LONG_WORDS / 4; i += 7) {
        EXPECT_WORD(&words.far[i], i);
    }
    ck_assert_uint_eq(count_misses(), 0);
    ck_assert_uint_le(count_messages(), 4);
    ck_assert_uint_le(comm_counter("network-bytes"), MIB);
    words_destroy(words);
}
END_TEST

void suite_messages(void) {
    harness_run_together(a_line_is_fetched_once);
    harness_run_together(a_run_is_read_ahead_in_either_direction);
    harness_run_together(a_long_stride_is_read_ahead_without_the_gaps);
    harness_run_together(several_streams_are_read_ahead_at_once);
    harness_run_together(scattered_reads_cost_one_line_each);
    harness_run_together(writes_travel_in_batches);
    harness_run_together(reads_do_not_wait_for_writes_elsewhere);
    harness_run_together(a_page_or_more_goes_round_the_cache);
    harness_run_together(prefetched_memory_hits);
}
