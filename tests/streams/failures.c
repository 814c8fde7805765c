/* What is refused at the call, and what fails later. */
#include "suite.h"

#include <string.h>

static const ptrdiff_t STRIDES[] = {2};
static const size_t COUNTS[] = {4};

START_TEST(bad_arguments_are_refused_at_the_call) {
    uint64_t *const words = (uint64_t *)(void *)arenas[COMM_GPU];
    uint64_t *const there = comm_on(words, job_next());
    uint64_t *const nowhere = comm_on(words, comm_num_locales());
    uint64_t *const misaligned = (uint64_t *)(void *)(arenas[COMM_GPU] + 4);
    const size_t too_many = 4 * GIB;
    const long before = test_gpu_runtime_calls();
    EXPECT_ERROR(comm_copy_on_stream(there, words, 1, 1U << 30, stream), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy_on_stream(nowhere, words, 1, 0, stream), COMM_ERR_LOCALE);
    EXPECT_ERROR(comm_copy_on_stream(there, words, too_many, 0, stream), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy_strided_on_stream(there, words, STRIDES, STRIDES, COUNTS, 9, 0, stream),
                 COMM_ERR_ARGUMENT);
    EXPECT_ERROR(
        comm_copy_strided_on_stream(there, words, STRIDES, STRIDES, &too_many, 1, 0, stream),
        COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy_signal_on_stream(there, words, 1, there, 1, 7, 0, stream),
                 COMM_ERR_ARGUMENT);
    EXPECT_ERROR(
        comm_copy_signal_on_stream(words, words + 1, 1, misaligned, 1, COMM_SIGNAL_SET, 0, stream),
        COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_wait_until_on_stream(words, 17, 0, stream), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_barrier_on_stream(55, stream), COMM_ERR_ARGUMENT);
    if (comm_num_locales() > 1) {
        EXPECT_ERROR(comm_wait_until_on_stream(there, COMM_EQ, 0, stream), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(
            comm_copy_signal_on_stream(there, words, 1, words, 1, COMM_SIGNAL_SET, 0, stream),
            COMM_ERR_ARGUMENT);
    }
    ck_assert(test_gpu_stream_is_idle(stream));
    ck_assert_int_eq(test_gpu_runtime_calls(), before);
    REQUIRE_OK(comm_fence());
}
END_TEST

/* Ending a capture that has been disturbed fails. */
START_TEST(a_capture_is_refused_and_survives) {
    uint64_t *const words = (uint64_t *)(void *)arenas[COMM_GPU];
    test_gpu_stream_capture(stream, true);
    EXPECT_ERROR(comm_copy_on_stream(words, words + 8, 1, 0, stream), COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(
        comm_copy_strided_on_stream(words, words + 8, STRIDES, STRIDES, COUNTS, 1, 0, stream),
        COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(comm_copy_signal_on_stream(words, words, 0, words, 1, COMM_SIGNAL_SET, 0, stream),
                 COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(comm_wait_until_on_stream(words, COMM_EQ, 0, stream), COMM_ERR_UNSUPPORTED);
    EXPECT_ERROR(comm_barrier_on_stream(COMM_TEAM_ALL, stream), COMM_ERR_UNSUPPORTED);
    test_gpu_stream_capture(stream, false);
    ck_assert(test_gpu_stream_is_idle(stream));
}
END_TEST

START_TEST(serving_a_peer_does_not_ruin_a_capture) {
    uint64_t *const there = comm_on((uint64_t *)(void *)arenas[COMM_GPU], job_next());
    uint64_t word = 11;
    test_gpu_stream_capture(stream, true);
    BARRIER();
    REQUIRE_OK(comm_copy(there, &word, 1, 0));
    REQUIRE_OK(comm_atomic_add(there, 1, NULL, 0));
    REQUIRE_OK(comm_wait(comm_copy(&word, there, 1, COMM_NONBLOCKING)));
    BARRIER();
    test_gpu_stream_capture(stream, false);
    ck_assert_uint_eq(word, 12);
}
END_TEST

void suite_refusals(void) {
    harness_run_together(bad_arguments_are_refused_at_the_call);
    harness_run_together(a_capture_is_refused_and_survives);
    harness_run_together(serving_a_peer_does_not_ruin_a_capture);
}

START_TEST(a_wait_that_times_out_frees_its_stream_and_fails_the_next_fence) {
    for (comm_memory_t where = COMM_HOST; where <= COMM_GPU; where++) {
        const uint64_t *const word = (const uint64_t *)(const void *)arenas[where];
        const int value = 3;
        int later = 0;
        capture_begin();
        REQUIRE_OK(comm_wait_until_on_stream(word, COMM_EQ, 123, stream));
        /* Its fence must not keep the failure from the program's. */
        REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
        REQUIRE_OK(comm_copy_on_stream(&later, &value, 1, 0, stream));
        test_gpu_stream_wait(stream);
        ck_assert_int_eq(later, value);
        ck_assert_int_eq(comm_fence(), COMM_ERR_TIMEOUT);
        ck_assert_int_eq(capture_count(capture_end(), "== 123"), 1);
        ck_assert_ptr_nonnull(strstr(comm_last_error(), __FILE__));
        REQUIRE_OK(comm_fence());
    }
}
END_TEST

void suite_timeouts(void) {
    harness_run_together(a_wait_that_times_out_frees_its_stream_and_fails_the_next_fence);
}
