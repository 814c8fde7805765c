/* The stream-ordered calls. Start it alone or under any launcher, with a GPU for each locale. */
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

unsigned char *arenas[COMM_GPU + 1];
unsigned char *pinned;
void *stream;

static uint64_t latch;
static uint64_t latches_closed;

void latch_close(void *on) {
    REQUIRE_OK(comm_wait_until_on_stream(&latch, COMM_GE, ++latches_closed, on));
}

void latch_open(void) {
    REQUIRE_OK(comm_atomic_store(&latch, latches_closed, 0));
}

uint64_t seed_of(int locale, size_t round) {
    return 1000 * (uint64_t)(locale + 1) + round;
}

START_TEST(the_job_starts) {
    job_start(1);
    ck_assert_msg(test_gpu_open(), "there is no GPU");
    test_gpu_select(comm_team_rank(COMM_TEAM_NODE) % test_gpu_count());
    arenas[COMM_HOST] = job_allocate(ARENA_BYTES, COMM_HOST);
    arenas[COMM_GPU] = job_allocate(ARENA_BYTES, COMM_GPU);
    pinned = test_gpu_pinned_malloc(ARENA_BYTES);
    stream = test_gpu_stream_create();
}
END_TEST

static void *open_latch_late(void *unused) {
    system_sleep(0.05);
    __atomic_store_n(&latch, latches_closed, __ATOMIC_RELEASE);
    return unused;
}

START_TEST(finalize_waits_for_what_is_queued) {
    unsigned char *const result = system_allocate(KIB);
    buffer_fill(arenas[COMM_GPU], KIB, seed_of(comm_here(), 0), COMM_GPU);
    const uint64_t seed = seed_of(job_next(), 0);
    BARRIER();
    latch_close(stream);
    REQUIRE_OK(comm_copy_on_stream(result, comm_on(arenas[COMM_GPU], job_next()), KIB, 0, stream));
    const pthread_t opener = system_start_thread(open_latch_late, NULL);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    EXPECT_PATTERN(result, KIB, seed);
    ck_assert(test_gpu_stream_is_idle(stream));
    EXPECT_ERROR(comm_barrier_on_stream(COMM_TEAM_ALL, stream), COMM_ERR_STATE);
    system_join_thread(opener);
    test_gpu_stream_destroy(stream);
    test_gpu_pinned_free(pinned);
    free(result);
}
END_TEST

int main(int argc, char **argv) {
    const char *const option = argc == 2 ? argv[1] : "";
    if (strcmp(option, "--find-gpu") == 0) {
        puts(test_gpu_open() ? test_gpu_name() : "skipped: there is no GPU");
        return test_gpu_open() ? EXIT_SUCCESS : HARNESS_SKIPPED;
    }
    if (argc > 1 && strcmp(option, "--timeouts") != 0) {
        (void)fprintf(stderr, "usage: %s [--find-gpu | --timeouts]\n", argv[0]);
        return EXIT_FAILURE;
    }
    harness_run_together(the_job_starts);
    if (argc > 1) {
        suite_timeouts();
    } else {
        suite_refusals();
        suite_copies();
        suite_order();
    }
    harness_run(finalize_waits_for_what_is_queued);
    return EXIT_SUCCESS;
}
