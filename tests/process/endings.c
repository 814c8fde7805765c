/* How locales leave: at different times, and with calls left on a stream. */
#include "../gpu/runtime.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t random_state;

/* Half of the pauses are none, so that some locales race ahead. */
static void dawdle(void) {
    if (pattern_random_below(&random_state, 2) == 0) {
        system_sleep((double)pattern_random_below(&random_state, 50) * 1e-3);
    }
}

/* The late ones copy to those who are already in comm_finalize, some over a new connection. */
START_TEST(locales_start_and_finalize_at_different_times) {
    static uint64_t count;
    random_state = (uint64_t)(system_number("TEST_SEED", 1) << 20 | system_number("PMIX_RANK", 0));
    dawdle();
    job_start(2);
    const int locales = comm_num_locales();
    if (system_number("TEST_SEED", 1) % 4 != 0) {
        workload_run_around(dawdle);
    }
    REQUIRE(comm_expose_symmetric(&count, sizeof count), "the exposure failed");
    dawdle();
    for (int locale = 0; locale < locales; locale++) {
        REQUIRE_OK(comm_atomic_add(comm_on(&count, locale), 1, NULL, COMM_UNORDERED));
    }
    dawdle();
    REQUIRE_OK(comm_finalize());
    ck_assert_uint_eq(count, (uint64_t)locales);
    dawdle();
}
END_TEST

static void *stream;
static uint64_t *word;

/* A runtime's own exit handlers do this. They are registered when it starts, after comm_init. */
static void wait_for_the_stream(void) {
    test_gpu_stream_wait(stream);
}

static void start_with_a_stream(void) {
    job_start(1);
    REQUIRE(test_gpu_open(), "there is no GPU");
    stream = test_gpu_stream_create();
    word = job_allocate(sizeof *word, COMM_GPU);
    ck_assert_int_eq(atexit(wait_for_the_stream), 0);
}

/* This test and the next must end the job, as their script verifies. */
START_TEST(exit_leaves_a_wait_on_a_stream) {
    start_with_a_stream();
    if (comm_here() == 0) {
        REQUIRE_OK(comm_wait_until_on_stream(word, COMM_EQ, 1, stream));
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
        /* No newline, so that only the exit sends it. */
        printf("last words");
    } else {
        (void)comm_barrier(COMM_TEAM_ALL);
    }
}
END_TEST

START_TEST(exit_leaves_a_barrier_on_a_stream) {
    start_with_a_stream();
    if (comm_here() == 0) {
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    } else {
        (void)comm_wait_until(word, COMM_EQ, 1);
    }
}
END_TEST

enum {
    SIGNALS = 100
};

static uint64_t signals;

static void finalize(void) {
    REQUIRE_OK(comm_finalize());
    REQUIRE(signals == SIGNALS, "%" PRIu64 " signals came", signals);
}

START_TEST(an_exit_handler_may_finalize_with_calls_on_a_stream) {
    start_with_a_stream();
    REQUIRE(comm_expose_symmetric(&signals, sizeof signals), "the exposure failed");
    ck_assert_int_eq(atexit(finalize), 0);
    uint64_t *const next = comm_on(&signals, job_next());
    for (int i = 0; i < SIGNALS; i++) {
        REQUIRE_OK(comm_copy_signal_on_stream(next, word, 0, next, 1, COMM_SIGNAL_ADD, 0, stream));
    }
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {locales_start_and_finalize_at_different_times,
                                  exit_leaves_a_wait_on_a_stream, exit_leaves_a_barrier_on_a_stream,
                                  an_exit_handler_may_finalize_with_calls_on_a_stream};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
