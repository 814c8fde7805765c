/* Jobs in which the cache is switched, shrunk, short of memory or of no use. */
#include "words.h"

/* With caches of 4 MiB, more than the default cap on buffers allows. */
#define CROWD 20

static void read_twice(const uint64_t *global, comm_flags_t flags) {
    for (int i = 0; i < 2; i++) {
        uint64_t value = 0;
        REQUIRE_OK(comm_copy(&value, &global[3], 1, flags));
        ck_assert_uint_eq(value, 3);
    }
}

START_TEST(when_on_plain_copies_are_cached) {
    const struct words words = words_create(LINE_WORDS);
    read_twice(words.far, 0);
    ck_assert_uint_eq(count_hits(), 1);
    ck_assert_uint_eq(count_messages(), 1);
    read_twice(words.far, COMM_UNCACHED);
    ck_assert_uint_eq(count_hits(), 1);
    ck_assert_uint_eq(count_messages(), 3);
    words_destroy(words);
}
END_TEST

START_TEST(when_never_the_flag_and_prefetch_are_ignored) {
    const struct words words = words_create(LINE_WORDS);
    REQUIRE_OK(comm_prefetch(words.far, LINE_WORDS));
    read_twice(words.far, COMM_CACHED);
    words_write(words.far, 1);
    ck_assert_uint_eq(count_hits() + count_misses(), 0);
    ck_assert_uint_eq(count_messages(), 3);
    words_destroy(words);
}
END_TEST

START_TEST(mapped_host_memory_is_not_cached) {
    const struct words words = words_create(LINE_WORDS);
    REQUIRE_OK(comm_prefetch(words.far, LINE_WORDS));
    read_twice(words.far, COMM_CACHED);
    ck_assert_uint_eq(count_hits() + count_misses() + count_messages(), 0);
    words_destroy(words);
}
END_TEST

START_TEST(a_small_cache_evicts_and_still_reads_ahead) {
    const struct words words = words_create(256 * PAGE_WORDS);
    for (uint64_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < words.count; i++) {
            EXPECT_WORD(&words.far[i], i + pass);
            words_write(&words.far[i], i + pass + 1);
        }
        /* The second pass misses because its start is long gone. */
        ck_assert_uint_eq(count_misses(), 3 * (pass + 1));
    }
    words_expect_own(words, 2);

    words_start_afresh();
    REQUIRE_OK(comm_prefetch(words.far, words.count));
    EXPECT_WORD(&words.far[words.count - 1], words.count + 1);
    EXPECT_WORD(&words.far[32 * PAGE_WORDS], 32 * PAGE_WORDS + 2);
    ck_assert_uint_eq(count_misses(), 1);
    ck_assert_uint_le(comm_counter("network-bytes"), 65 * KIB);
    words_destroy(words);
}
END_TEST

static struct {
    struct words words;
    pthread_barrier_t together;
    size_t next;
} crowd;

static void *read_and_write_a_line(void *unused) {
    const size_t first = __atomic_fetch_add(&crowd.next, LINE_WORDS, __ATOMIC_RELAXED);
    for (size_t i = first; i < first + LINE_WORDS; i++) {
        EXPECT_WORD(&crowd.words.far[i], i);
        words_write(&crowd.words.far[i], i + 1);
        EXPECT_WORD(&crowd.words.far[i], i + 1);
    }
    /* A thread that ended would pass its cache on. */
    pthread_barrier_wait(&crowd.together);
    return unused;
}

START_TEST(threads_beyond_the_cap_go_uncached) {
    pthread_t threads[CROWD];
    crowd.words = words_create(CROWD * LINE_WORDS);
    pthread_barrier_init(&crowd.together, NULL, CROWD);
    for (size_t i = 0; i < CROWD; i++) {
        threads[i] = system_start_thread(read_and_write_a_line, NULL);
    }
    for (size_t i = 0; i < CROWD; i++) {
        system_join_thread(threads[i]);
    }
    pthread_barrier_destroy(&crowd.together);
    ck_assert_uint_gt(count_misses(), 0);
    ck_assert_uint_lt(count_misses(), CROWD);
    ck_assert_uint_eq(count_hits(), count_misses() * (2 * LINE_WORDS - 1));
    words_expect_own(crowd.words, 1);
    words_destroy(crowd.words);
}
END_TEST

void suite_on(void) {
    harness_run_together(when_on_plain_copies_are_cached);
}

void suite_never(void) {
    harness_run_together(when_never_the_flag_and_prefetch_are_ignored);
}

void suite_mapped(void) {
    harness_run_together(mapped_host_memory_is_not_cached);
}

void suite_small(void) {
    harness_run_together(a_small_cache_evicts_and_still_reads_ahead);
    suite_freshness();
}

void suite_crowded(void) {
    harness_run_together(threads_beyond_the_cap_go_uncached);
}
