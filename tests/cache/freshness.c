/* Stale reads: after each kind of acquire, and after each kind of write by the reader itself. */
#include "words.h"

#include <stdlib.h>
#include <string.h>

#define CHANGED UINT64_C(1000000)

struct change {
    uint64_t *global;
    uint64_t value;
};

static void *write_uncached(void *context) {
    const struct change *change = context;
    REQUIRE_OK(comm_copy(change->global, &change->value, 1, COMM_UNCACHED));
    return NULL;
}

static void *fence(void *unused) {
    REQUIRE_OK(comm_fence());
    return unused;
}

static void by_barrier(uint64_t *flag) {
    (void)flag;
    BARRIER();
}

static void by_fence(uint64_t *flag) {
    (void)flag;
    fence(NULL);
}

static void by_another_threads_fence(uint64_t *flag) {
    (void)flag;
    system_join_thread(system_start_thread(fence, NULL));
}

static void by_own_atomic(uint64_t *flag) {
    uint64_t value = 0;
    REQUIRE_OK(comm_atomic_load(flag, &value, COMM_ACQUIRE));
}

static void by_far_atomic(uint64_t *flag) {
    REQUIRE_OK(comm_atomic_add(comm_on(flag, job_next()), 0, NULL, 0));
}

static void by_wait_until(uint64_t *flag) {
    REQUIRE_OK(comm_wait_until(flag, COMM_EQ, 0));
}

START_TEST(no_read_is_stale_after_an_acquire) {
    static void (*const ACQUIRES[])(uint64_t *) = {
        by_barrier,    by_fence,      by_another_threads_fence,
        by_own_atomic, by_far_atomic, by_wait_until};
    uint64_t *flag = job_allocate(sizeof *flag, COMM_HOST);
    const struct words words = words_create(LINE_WORDS);
    for (size_t i = 0; i < COUNT_OF(ACQUIRES); i++) {
        harness_describe("acquire %zu", i);
        /* Another thread's write leaves this thread's line as it was. */
        struct change change = {words.far, i + 1};
        EXPECT_WORD(words.far, i);
        system_join_thread(system_start_thread(write_uncached, &change));
        EXPECT_WORD(words.far, i);
        ACQUIRES[i](flag);
        EXPECT_WORD(words.far, i + 1);
        BARRIER();
    }
    words_destroy(words);
    REQUIRE_OK(comm_free(flag));
}
END_TEST

START_TEST(a_fetch_from_before_an_acquire_is_not_used) {
    const struct words words = words_create(16 * PAGE_WORDS);
    struct change change = {&words.far[300], CHANGED};
    REQUIRE_OK(comm_prefetch(words.far, words.count));
    EXPECT_WORD(words.far, 0);
    system_join_thread(system_start_thread(write_uncached, &change));
    REQUIRE_OK(comm_prefetch(words.far, words.count));
    REQUIRE_OK(comm_fence());
    EXPECT_WORD(change.global, CHANGED);
    words_destroy(words);
}
END_TEST

/* Each of these writes `value` to far[0], completes that, and is no acquire if it can help it. */

static void cached(uint64_t *far, uint64_t value) {
    words_write(far, value);
}

static void uncached(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_copy(far, &value, 1, COMM_UNCACHED));
}

static void bulk(uint64_t *far, uint64_t value) {
    const uint64_t page[PAGE_WORDS] = {value};
    REQUIRE_OK(comm_copy(far, page, PAGE_WORDS, COMM_CACHED));
}

/* The line is fetched again while the write is pending. */
static void read_neighbour(const uint64_t *far) {
    uint64_t value = 0;
    REQUIRE_OK(comm_copy(&value, &far[1], 1, COMM_CACHED));
}

static void nonblocking(uint64_t *far, uint64_t value) {
    const comm_status_t handle = comm_copy(far, &value, 1, COMM_NONBLOCKING);
    read_neighbour(far);
    REQUIRE_OK(comm_wait(handle));
}

static void unordered(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_copy(far, &value, 1, COMM_UNORDERED));
    read_neighbour(far);
    REQUIRE_OK(comm_fence());
}

static void aggregated(uint64_t *far, uint64_t value) {
    comm_aggregator_t *aggregator = NULL;
    REQUIRE_OK(comm_aggregator_create(0, &aggregator));
    REQUIRE_OK(comm_aggregator_copy(aggregator, far, &value, 1));
    read_neighbour(far);
    REQUIRE_OK(comm_aggregator_flush(aggregator));
    EXPECT_WORD(far, value);
    REQUIRE_OK(comm_aggregator_destroy(aggregator));
}

static void strided(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_copy_strided(far + 40, &value, (ptrdiff_t[]){-20}, (ptrdiff_t[]){0},
                                 (size_t[]){3}, 1, 0));
}

static void signalled(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_copy_signal(far, &value, 1, &far[50], 1, COMM_SIGNAL_ADD, 0));
}

static void as_signal(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_copy_signal(&far[50], &value, 1, far, value, COMM_SIGNAL_SET, 0));
}

static void atomic(uint64_t *far, uint64_t value) {
    REQUIRE_OK(comm_atomic_store(far, value, COMM_RELAXED));
}

static void third_party(uint64_t *far, uint64_t value) {
    words_write(&far[70], value);
    REQUIRE_OK(comm_copy(far, &far[70], 1, COMM_UNCACHED));
}

START_TEST(no_read_is_stale_after_the_threads_own_write) {
    static void (*const WRITES[])(uint64_t *, uint64_t) = {
        cached,  uncached,  bulk,      nonblocking, unordered,  aggregated,
        strided, signalled, as_signal, atomic,      third_party};
    const struct words words = words_create(64 * PAGE_WORDS);
    uint64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(WRITES); i++) {
        harness_describe("write %zu, to a line that is present", i);
        EXPECT_WORD(words.far, value);
        WRITES[i](words.far, ++value);
        EXPECT_WORD(words.far, value);

        harness_describe("write %zu, to a line that is coming", i);
        words_start_afresh();
        REQUIRE_OK(comm_prefetch(words.far, words.count));
        WRITES[i](words.far, ++value);
        EXPECT_WORD(words.far, value);

        harness_describe("write %zu, after a cached write", i);
        words_start_afresh();
        words_write(words.far, CHANGED);
        WRITES[i](words.far, ++value);
        EXPECT_WORD(words.far, value);
        REQUIRE_OK(comm_fence());
        EXPECT_WORD(words.far, value);
    }
    words_destroy(words);
}
END_TEST

START_TEST(every_kind_of_read_sees_a_write_that_is_behind) {
    const struct words words = words_create(64 * PAGE_WORDS);
    uint64_t value = 0;
    words_write(&words.far[3], CHANGED);
    REQUIRE_OK(comm_copy(&value, &words.far[3], 1, COMM_UNCACHED));
    ck_assert_uint_eq(value, CHANGED);
    /* More places than the cache tracks one by one. */
    for (size_t i = 3; i < words.count; i += 100) {
        words_write(&words.far[i], CHANGED + i);
    }
    for (size_t i = words.count; i-- > 0;) {
        EXPECT_WORD(&words.far[i], i % 100 == 3 ? CHANGED + i : i);
    }
    words_start_afresh();
    words_write(&words.far[5000], 1);
    for (size_t i = 200; i <= 5000; i += 200) {
        EXPECT_WORD(&words.far[i], i == 5000 ? 1 : i);
    }
    words_destroy(words);
}
END_TEST

START_TEST(no_read_is_stale_after_memory_is_freed_and_reused) {
    for (uint64_t round = 1; round <= 3; round++) {
        uint64_t *own = job_allocate(sizeof *own, words_memory);
        uint64_t *far = comm_on(own, job_next());
        EXPECT_WORD(far, 0);
        words_write(far, round);
        EXPECT_WORD(far, round);
        REQUIRE_OK(comm_free(own));
    }
}
END_TEST

/* Runs of reads and writes of all lengths and strides, against a copy in this process. */
START_TEST(a_thread_always_reads_what_it_wrote) {
    const size_t bytes = 3 * MIB / 2;
    unsigned char *own = job_allocate(bytes, words_memory);
    unsigned char *far = comm_on(own, job_next());
    unsigned char *model = system_allocate(bytes);
    uint64_t state = (uint64_t)system_number("TEST_SEED", 1);
    for (int run = 0; run < 150; run++) {
        unsigned char data[1200];
        const size_t length = 1 + pattern_random_below(&state, run % 4 ? 16 : sizeof data);
        const size_t step = run % 3 ? length : pattern_random_below(&state, 3000);
        const size_t stride = run % 2 ? step : -step;
        size_t at = pattern_random_below(&state, run % 5 ? 16 * KIB : bytes);
        for (int i = 0; i < 40 && at <= bytes - length; i++, at += stride) {
            const size_t choice = pattern_random_below(&state, 32);
            const comm_flags_t flags = choice % 31 ? COMM_CACHED : COMM_UNCACHED;
            if (choice < 8) {
                pattern_fill(model + at, length, state);
                REQUIRE_OK(comm_copy(far + at, model + at, length, flags));
            } else if (choice == 8) {
                REQUIRE_OK(comm_prefetch(far + at, (bytes - at) / (size_t)(1 + i * i * i)));
            } else {
                REQUIRE_OK(comm_copy(data, far + at, length, flags));
                REQUIRE(memcmp(data, model + at, length) == 0, "run %d is wrong at %zu", run, at);
            }
        }
    }
    unsigned char *result = system_allocate(bytes);
    REQUIRE_OK(comm_copy(result, far, bytes, COMM_UNCACHED));
    EXPECT_BYTES(result, model, bytes);
    free(result);
    free(model);
    REQUIRE_OK(comm_free(own));
}
END_TEST

void suite_freshness(void) {
    harness_run_together(every_kind_of_read_sees_a_write_that_is_behind);
    harness_run_together(a_thread_always_reads_what_it_wrote);
    harness_run_together(no_read_is_stale_after_memory_is_freed_and_reused);
    harness_run_together(a_fetch_from_before_an_acquire_is_not_used);
    harness_run_together(no_read_is_stale_after_an_acquire);
    harness_run_together(no_read_is_stale_after_the_threads_own_write);
}
