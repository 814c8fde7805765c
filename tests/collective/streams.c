/* Reductions on the GPU, and in streams. */
#include "suites.h"

#include "../gpu/runtime.h"
#include "../support/buffer.h"

static void *stream;

/* Holds the stream until the word is set. */
static void close_latch(uint64_t *latch) {
    *latch = 0;
    REQUIRE_OK(comm_wait_until_on_stream(latch, COMM_EQ, 1, stream));
}

static void open_latch(uint64_t *latch) {
    __atomic_store_n(latch, 1, __ATOMIC_RELEASE);
}

/* Only the stand-in can, and only it counts calls. */
static void hold_library(bool held) {
    if (test_gpu_runtime_calls() >= 0) {
        test_gpu_hold_library(held);
    }
}

/* Through the host it would take several calls to the runtime for each 256 KiB. */
START_TEST(buffers_on_gpus_of_one_node_never_cross_to_the_host) {
    struct trial trial = {.team = COMM_TEAM_NODE,
                          .call = CALL_ALL_REDUCE,
                          .count = MIB,
                          .origin = ORIGIN_LIBRARY_GPU};
    trial_prepare(&trial);
    const long before = test_gpu_runtime_calls();
    REQUIRE_OK(trial_call(&trial));
    if (before >= 0 && system_number("COMM_SHARED_MEMORY", 1) == 1) {
        ck_assert_int_le(test_gpu_runtime_calls() - before, 2L * comm_team_size(COMM_TEAM_NODE));
    }
    trial_verify(&trial);
}
END_TEST

/* Locale 0 has planned its reduction, and has never had a gate, when its stream gets one. Its
 * source is on the host, so that no copy is under way then. */
START_TEST(a_pending_reduction_is_not_held_up_by_a_later_gate) {
    uint64_t *const flag = job_allocate(sizeof *flag, COMM_HOST);
    uint32_t *const sum = test_gpu_malloc(sizeof *sum);
    uint32_t word = 1;
    uint64_t latch = 0;
    if (comm_here() > 0) {
        system_await(flag, 1);
    }
    const comm_status_t handle =
        comm_all_reduce(COMM_TEAM_ALL, sum, &word, 1, COMM_SUM, COMM_NONBLOCKING);
    if (comm_here() == 0) {
        close_latch(&latch);
        hold_library(true);
        for (int locale = 1; locale < comm_num_locales(); locale++) {
            job_signal(flag, locale, 1);
        }
    }
    REQUIRE_OK(comm_wait(handle));
    open_latch(&latch);
    test_gpu_stream_wait(stream);
    hold_library(false);
    test_gpu_copy(&word, sum, sizeof word);
    ck_assert_int_eq(word, comm_num_locales());
    test_gpu_free(sum);
    REQUIRE_OK(comm_free(flag));
}
END_TEST

static comm_status_t queue(struct trial *trial) {
    trial_prepare(trial);
    return comm_all_reduce_on_stream(trial->team, trial->dst.words, trial->src.words, trial->count,
                                     trial->mistake == MISTAKE_NONE ? COMM_SUM : -1, 0, stream);
}

/* As under a lazy load, nothing runs on the GPU but the stream's gates. */
START_TEST(a_reduction_on_a_stream_takes_its_place_there) {
    static const size_t counts[] = {0, 1, 70, 5000, 600001};
    static struct trial trials[COUNT_OF(counts)];
    uint64_t latch = 0;
    uint32_t *const words = test_gpu_malloc(2 * sizeof *words);
    uint32_t *const pinned = test_gpu_pinned_malloc(2 * sizeof *pinned);
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        trials[i] = (struct trial){.team = COMM_TEAM_ALL,
                                   .call = CALL_ALL_REDUCE,
                                   .count = counts[i],
                                   .seed = 2 * i,
                                   .origin = i % 2 == 0 ? ORIGIN_GPU : ORIGIN_MIXED,
                                   .in_place = i == 2};
        trial_prepare(&trials[i]);
    }
    close_latch(&latch);
    hold_library(true);
    test_gpu_stream_copy(stream, words, pinned, sizeof *words);
    REQUIRE_OK(comm_all_reduce_on_stream(COMM_TEAM_ALL, words + 1, words, 1, COMM_SUM, 0, stream));
    test_gpu_stream_copy(stream, pinned + 1, words + 1, sizeof *words);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        REQUIRE_OK(comm_all_reduce_on_stream(COMM_TEAM_ALL, trials[i].dst.words,
                                             trials[i].src.words, counts[i], COMM_SUM, 0, stream));
    }
    pinned[0] = 7;
    open_latch(&latch);
    test_gpu_stream_wait(stream);
    hold_library(false);
    ck_assert_int_eq(pinned[1], 7L * comm_num_locales());
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        trial_verify(&trials[i]);
    }
    REQUIRE_OK(comm_fence());
    test_gpu_pinned_free(pinned);
    test_gpu_free(words);
}
END_TEST

/* Neighbours make different ones on their streams. */
START_TEST(calls_on_streams_and_on_the_host_keep_one_order) {
    static struct trial trials[3];
    comm_status_t handles[COUNT_OF(trials)];
    uint64_t latch = 0;
    for (uint32_t i = 0; i < COUNT_OF(trials); i++) {
        trials[i] = (struct trial){.team = COMM_TEAM_ALL,
                                   .call = CALL_ALL_REDUCE,
                                   .count = 1 + 4000 * i,
                                   .seed = i,
                                   .origin = ORIGIN_MIXED,
                                   .flags = COMM_NONBLOCKING};
        trial_prepare(&trials[i]);
    }
    close_latch(&latch);
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        handles[i] =
            (i + (size_t)comm_here()) % 2 == 0
                ? comm_all_reduce_on_stream(COMM_TEAM_ALL, trials[i].dst.words, trials[i].src.words,
                                            trials[i].count, COMM_SUM, 0, stream)
                : trial_call(&trials[i]);
    }
    REQUIRE_OK(comm_fence());
    open_latch(&latch);
    BARRIER();
    test_gpu_stream_wait(stream);
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        REQUIRE_OK(comm_test(handles[i]));
        trial_verify(&trials[i]);
    }
}
END_TEST

START_TEST(a_member_refused_on_a_stream_fails_the_others_next_fence) {
    const bool culprit = comm_here() == 0;
    struct trial trial = {.team = COMM_TEAM_ALL,
                          .call = CALL_ALL_REDUCE,
                          .count = 9,
                          .origin = ORIGIN_GPU,
                          .mistake = culprit ? MISTAKE_NO_OPERATION : MISTAKE_NONE};
    capture_begin();
    ck_assert_int_eq(queue(&trial), culprit ? COMM_ERR_ARGUMENT : COMM_OK);
    test_gpu_stream_wait(stream);
    ck_assert_int_eq(comm_fence(), culprit ? COMM_OK : COMM_ERR_ARGUMENT);
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
    if (culprit) {
        trial_verify_untouched(&trial);
    } else {
        trial_discard(&trial);
    }
    int word = 0;
    test_gpu_stream_capture(stream, true);
    EXPECT_ERROR(comm_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, 1, COMM_SUM, 0, stream),
                 COMM_ERR_UNSUPPORTED);
    test_gpu_stream_capture(stream, false);
}
END_TEST

/* Its count gives the culprit no schedule, so it can only join the comparison of arguments. */
START_TEST(checking_tells_the_others_of_an_impossible_count_on_a_stream) {
    const bool culprit = comm_here() == 0;
    int word = 1;
    capture_begin();
    ck_assert_int_eq(comm_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, culprit ? SIZE_MAX : 1,
                                               COMM_SUM, 0, stream),
                     culprit ? COMM_ERR_ARGUMENT : COMM_OK);
    test_gpu_stream_wait(stream);
    ck_assert_int_eq(comm_fence(), culprit ? COMM_OK : COMM_ERR_ARGUMENT);
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
    ck_assert_int_eq(word, 1);
}
END_TEST

START_TEST(a_stream_goes_on_after_all_members_were_refused) {
    int word = 1;
    EXPECT_ERROR(
        comm_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, SIZE_MAX, COMM_SUM, 0, stream),
        COMM_ERR_ARGUMENT);
    EXPECT_ERROR(communication_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, 1,
                                                    (comm_type_t)0x7777, COMM_SUM, 0, stream,
                                                    __FILE__, __LINE__),
                 COMM_ERR_ARGUMENT);
    REQUIRE_OK(comm_all_reduce_on_stream(COMM_TEAM_ALL, &word, &word, 1, COMM_SUM, 0, stream));
    test_gpu_stream_wait(stream);
    REQUIRE_OK(comm_fence());
    ck_assert_int_eq(word, comm_num_locales());
}
END_TEST

void suite_checked_streams(void) {
    stream = test_gpu_stream_create();
    harness_run_together(a_stream_goes_on_after_all_members_were_refused);
    harness_run_together(checking_tells_the_others_of_an_impossible_count_on_a_stream);
    test_gpu_stream_destroy(stream);
}

void suite_streams(void) {
    stream = test_gpu_stream_create();
    harness_run_together(buffers_on_gpus_of_one_node_never_cross_to_the_host);
    harness_run_together(a_pending_reduction_is_not_held_up_by_a_later_gate);
    harness_run_together(a_reduction_on_a_stream_takes_its_place_there);
    harness_run_together(calls_on_streams_and_on_the_host_keep_one_order);
    harness_run_together(a_member_refused_on_a_stream_fails_the_others_next_fence);
    test_gpu_stream_destroy(stream);
}
