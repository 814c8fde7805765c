/* Signals, waits and barriers, and what does and does not wait for a stream. */
#include "suite.h"

#include <stdlib.h>

static uint64_t *fresh_words(comm_memory_t where) {
    static const uint64_t zeros[4];
    buffer_move(arenas[where], zeros, sizeof zeros, where);
    BARRIER();
    return (uint64_t *)(void *)arenas[where];
}

/* Each round passes the block on, so after whole turns of the ring it is home again. */
static void circulate(comm_memory_t where, size_t bytes, uint64_t rounds) {
    uint64_t *const arrived = fresh_words(where);
    unsigned char *const blocks = arenas[where] + 64;
    pattern_fill(pinned, bytes, seed_of(comm_here(), rounds));
    REQUIRE_OK(comm_copy_on_stream(blocks, pinned, bytes, 0, stream));
    for (uint64_t round = 1; round <= rounds; round++) {
        REQUIRE_OK(comm_copy_signal_on_stream(
            comm_on(blocks + round * bytes, job_next()), blocks + (round - 1) * bytes, bytes,
            comm_on(arrived, job_next()), 1, COMM_SIGNAL_ADD, 0, stream));
        REQUIRE_OK(comm_wait_until_on_stream(arrived, COMM_GE, round, stream));
    }
    REQUIRE_OK(comm_copy_on_stream(pinned + bytes, blocks + rounds * bytes, bytes, 0, stream));
    test_gpu_stream_wait(stream);
    EXPECT_PATTERN(pinned + bytes, bytes, seed_of(comm_here(), rounds));
    BARRIER();
}

START_TEST(whoever_sees_the_signal_sees_the_data) {
    for (comm_memory_t where = COMM_HOST; where <= COMM_GPU; where++) {
        circulate(where, 24, 2 * (uint64_t)comm_num_locales());
        circulate(where, MIB + 8, (uint64_t)comm_num_locales());
    }
}
END_TEST

static void *open_latch_late(void *unused) {
    system_sleep(0.1);
    latch_open();
    return unused;
}

START_TEST(more_calls_than_the_queue_holds_keep_their_order) {
    enum {
        CALLS = 600
    };
    uint64_t *const chain = system_allocate((CALLS + 1) * sizeof *chain);
    chain[0] = 77;
    latch_close(stream);
    const pthread_t opener = system_start_thread(open_latch_late, NULL);
    for (size_t i = 0; i < CALLS; i++) {
        REQUIRE_OK(comm_copy_on_stream(&chain[i + 1], &chain[i], 1, 0, stream));
    }
    test_gpu_stream_wait(stream);
    ck_assert_uint_eq(chain[CALLS], 77);
    system_join_thread(opener);
    free(chain);
}
END_TEST

START_TEST(a_stream_may_wait_for_one_that_is_filled_later) {
    void *const other = test_gpu_stream_create();
    uint64_t *const words = fresh_words(COMM_GPU);
    uint64_t seen = 0;
    const uint64_t value = 42;
    REQUIRE_OK(comm_wait_until_on_stream(comm_global(words), COMM_EQ, 1, stream));
    REQUIRE_OK(comm_copy_on_stream(&seen, words + 1, 1, 0, stream));
    REQUIRE_OK(
        comm_copy_signal_on_stream(words + 1, &value, 1, words, 1, COMM_SIGNAL_SET, 0, other));
    test_gpu_stream_wait(stream);
    ck_assert_uint_eq(seen, value);
    test_gpu_stream_wait(other);
    test_gpu_stream_destroy(other);
}
END_TEST

START_TEST(a_fence_and_host_calls_do_not_wait_for_a_stream) {
    uint64_t *const words = fresh_words(COMM_GPU);
    uint64_t old = 1;
    latch_close(stream);
    REQUIRE_OK(comm_copy_on_stream(comm_on(words, job_next()), &old, 1, 0, stream));
    REQUIRE_OK(comm_fence());
    REQUIRE_OK(comm_atomic_add(comm_on(words, job_next()), 5, &old, 0));
    ck_assert_uint_eq(old, 0);
    BARRIER();
    ck_assert(!test_gpu_stream_is_idle(stream));
    latch_open();
    test_gpu_stream_wait(stream);
}
END_TEST

START_TEST(a_barrier_completes_earlier_copies_and_precedes_the_hosts_next) {
    uint64_t *const words = fresh_words(COMM_HOST);
    const uint64_t value = 9;
    latch_close(stream);
    const pthread_t opener = system_start_thread(open_latch_late, NULL);
    REQUIRE_OK(comm_copy_on_stream(comm_on(words, job_next()), &value, 1, 0, stream));
    REQUIRE_OK(comm_copy(comm_on(words + 1, job_next()), &value, 1, COMM_UNORDERED));
    REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    REQUIRE_OK(comm_copy_on_stream(words + 2, words + 1, 1, 0, stream));
    BARRIER();
    ck_assert_uint_eq(words[0], value);
    test_gpu_stream_wait(stream);
    ck_assert_uint_eq(words[2], value);
    system_join_thread(opener);
}
END_TEST

/* As under a lazy load, nothing runs but the gates. */
START_TEST(no_call_needs_another_stream) {
    const size_t bytes = MIB + 24;
    uint64_t *const words = fresh_words(COMM_GPU);
    unsigned char *const memory = arenas[COMM_GPU] + 64;
    unsigned char *const there = comm_on(memory, job_next());
    unsigned char *const data = pattern_new(bytes, seed_of(comm_here(), 0));
    latch_close(stream);
    BARRIER();
    test_gpu_hold_library(true);
    REQUIRE_OK(comm_copy_on_stream(memory, data, bytes, 0, stream));
    REQUIRE_OK(comm_copy_on_stream(memory + 8, memory, bytes, 0, stream));
    REQUIRE_OK(comm_copy_signal_on_stream(there + 2 * MIB, memory + 8, bytes,
                                          comm_on(words, job_next()), 1, COMM_SIGNAL_ADD, 0,
                                          stream));
    REQUIRE_OK(comm_wait_until_on_stream(words, COMM_EQ, 1, stream));
    REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    REQUIRE_OK(comm_copy_strided_on_stream(data, there + 2 * MIB, (ptrdiff_t[]){2048, 1},
                                           (ptrdiff_t[]){2048, 1}, (size_t[]){500, 1500}, 2, 0,
                                           stream));
    REQUIRE_OK(comm_copy_on_stream(data + bytes - 8, there + 2 * MIB + bytes - 8, 8, 0, stream));
    REQUIRE_OK(comm_barrier_on_stream(COMM_TEAM_ALL, stream));
    latch_open();
    test_gpu_stream_wait(stream);
    test_gpu_hold_library(false);
    EXPECT_PATTERN(data, bytes, seed_of(comm_here(), 0));
    EXPECT_BUFFER(memory + 2 * MIB, bytes, seed_of(job_previous(), 0), COMM_GPU);
    free(data);
}
END_TEST

void suite_order(void) {
    harness_run_together(whoever_sees_the_signal_sees_the_data);
    harness_run_together(more_calls_than_the_queue_holds_keep_their_order);
    harness_run_together(a_stream_may_wait_for_one_that_is_filled_later);
    harness_run_together(a_fence_and_host_calls_do_not_wait_for_a_stream);
    harness_run_together(a_barrier_completes_earlier_copies_and_precedes_the_hosts_next);
    if (test_gpu_runtime_calls() >= 0) {
        harness_run_together(no_call_needs_another_stream);
    }
}
