/* Long copies and lanes, which threads of the library share. TEST_PORTERS says how many of those
 * there must be. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST (65 * MIB)
#define MARGIN (8 * KIB)
/* Enough for a neighbour's atomics to go into lanes. */
#define WORDS (4 * MIB)
#define OPERATIONS (WORDS / 16)

static const size_t LENGTHS[] = {4 * MIB - 1, 4 * MIB, 5 * MIB + 33333, 17 * MIB, LONGEST};

static void finish_with_porters(void) {
    const long expected = system_number("TEST_PORTERS", 0);
    /* A porter takes its name once it runs. */
    while (system_threads_named("comm-porter", NULL) < expected) {
        system_sleep(0.001);
    }
    ck_assert_int_eq(system_threads_named("comm-porter", NULL), expected);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    /* A thread that has been joined is listed for a moment longer. */
    while (system_threads_named("comm-porter", NULL) > 0) {
        system_sleep(0.001);
    }
}

static void copy_there_and_back(comm_memory_t where) {
    unsigned char *const far =
        comm_on((unsigned char *)job_allocate(LONGEST + MARGIN, where), job_next());
    unsigned char *const src = pattern_new(LONGEST + MARGIN, 1);
    unsigned char *const back = system_allocate(LONGEST + MARGIN);
    uint64_t random = 7;
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
        const size_t bytes = LENGTHS[i];
        const size_t from = pattern_random_below(&random, MARGIN);
        const size_t at = pattern_random_below(&random, MARGIN);
        const size_t to = pattern_random_below(&random, MARGIN);
        harness_describe("%zu bytes from %zu by %zu to %zu", bytes, from, at, to);
        memset(back, 0, LONGEST + MARGIN);
        REQUIRE_OK(comm_copy(far + at, src + from, bytes, 0));
        REQUIRE_OK(comm_wait(comm_copy(back + to, far + at, bytes, COMM_NONBLOCKING)));
        EXPECT_ZEROS(back, to);
        EXPECT_BYTES(back + to, src + from, bytes);
        EXPECT_ZEROS(back + to + bytes, LONGEST + MARGIN - to - bytes);
    }
    free(back);
    free(src);
}

START_TEST(long_copies_are_exact) {
    job_start(1);
    copy_there_and_back(COMM_HOST);
    unsigned char *const both = pattern_new(LONGEST + MIB, 2);
    REQUIRE_OK(comm_copy(both + MIB, both, LONGEST, 0));
    EXPECT_PATTERN(both + MIB, LONGEST, 2);
    free(both);
    finish_with_porters();
}
END_TEST

START_TEST(long_copies_of_pageable_memory_are_exact) {
    job_start(1);
    ck_assert_msg(test_gpu_open(), "there is no GPU");
    copy_there_and_back(COMM_GPU);
    finish_with_porters();
}
END_TEST

START_TEST(a_locale_on_one_core_copies_alone) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    job_start(1);
    copy_there_and_back(COMM_HOST);
    finish_with_porters();
}
END_TEST

/* No word comes twice. */
static size_t word_of(size_t operation) {
    return operation * 0x9e3779b1 % WORDS;
}

START_TEST(long_lanes_are_applied_once) {
    job_start(2);
    uint64_t *const table = job_allocate(WORDS * sizeof *table, COMM_HOST);
    uint64_t *const far = comm_on(table, job_next());
    uint64_t *const old = system_allocate(OPERATIONS * sizeof *old);
    for (uint64_t i = 0; i < OPERATIONS; i++) {
        REQUIRE_OK(comm_copy(&far[word_of(i)], &i, 1, COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    for (size_t i = 0; i < OPERATIONS; i++) {
        REQUIRE_OK(comm_atomic_add(&far[word_of(i)], i, &old[i], COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    for (size_t i = 0; i < OPERATIONS; i++) {
        REQUIRE(old[i] == i, "add %zu found %" PRIu64, i, old[i]);
        REQUIRE_OK(comm_atomic_add(&far[word_of(i % 1009)], 1, NULL, COMM_UNORDERED));
    }
    BARRIER();
    for (size_t i = 0; i < WORDS; i++) {
        const uint64_t ones = i < 1009 ? (OPERATIONS - i + 1008) / 1009 : 0;
        const uint64_t held = table[word_of(i)];
        REQUIRE(held == (i < OPERATIONS ? 2 * i + ones : 0), "word %zu holds %" PRIu64, i, held);
    }
    free(old);
    finish_with_porters();
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {long_copies_are_exact, long_copies_of_pageable_memory_are_exact,
                                  a_locale_on_one_core_copies_alone, long_lanes_are_applied_once};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
