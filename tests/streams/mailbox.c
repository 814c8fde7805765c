/* The mailbox from inside, on the stand-in. A gate that the library does not know of plays a kernel
 * that waits, while nothing on the library's own streams can start. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#undef KIB
#undef MIB

#include "base/deputy.h"
#include "completion/engine.h"
#include "gpu/devices.h"

#include <stdlib.h>

#define BYTES (2 * MIB + 24)
#define ARENA_BYTES (16 * MIB)

static unsigned char *arena;
static struct gpu_stream stream;
static struct gpu_gate gate;

static void start_waiting_kernel(void) {
    gate.ticket++;
    REQUIRE(cm_gpu()->stream_gate(&stream, &gate) == 0, "no gate");
    system_await(&gate.cell->reached, gate.ticket);
    system_await(&gate.mailbox->heartbeat,
                 __atomic_load_n(&gate.mailbox->heartbeat, __ATOMIC_RELAXED) + 1);
    test_gpu_hold_library(true);
    BARRIER();
}

static void end_waiting_kernel(void) {
    BARRIER();
    __atomic_store_n(&gate.cell->released, gate.ticket, __ATOMIC_RELEASE);
    test_gpu_stream_wait(stream.handle);
    test_gpu_hold_library(false);
}

START_TEST(the_job_starts) {
    job_start(1);
    ck_assert(test_gpu_open());
    cm_gpu_guard();
    arena = job_allocate(ARENA_BYTES, COMM_GPU);
    ck_assert_int_eq(cm_gpu()->stream_describe(test_gpu_stream_create(), &stream), 0);
    gate = (struct gpu_gate){cm_gpu_mailbox(0), cm_gpu_board(0), cm_gpu_gate_cells(0), 0};
}
END_TEST

START_TEST(writes_from_pageable_memory_arrive) {
    unsigned char *const data = pattern_new(BYTES, 1);
    REQUIRE_OK(cm_gpu_write(0, arena + 1, data, BYTES));
    EXPECT_BUFFER(arena + 1, BYTES, 1, COMM_GPU);
    REQUIRE_OK(cm_gpu_zero(0, arena + 1, BYTES));
    buffer_move(data, arena + 1, BYTES, COMM_GPU);
    EXPECT_ZEROS(data, BYTES);
    free(data);
}
END_TEST

static uint64_t query_blocked;
static uint64_t query_released;

static void block_query(void) {
    __atomic_store_n(&query_blocked, 1, __ATOMIC_RELEASE);
    system_await(&query_released, 1);
}

/* No helper has been launched yet, so only the progress thread makes queries. No kernel has been
 * heard of either, as when its launch is what holds up the query. */
START_TEST(a_query_that_blocks_leaves_the_engine_free) {
    unsigned char *const data = test_gpu_pinned_malloc(KIB);
    pattern_fill(data, KIB, 10);
    test_gpu_hold_library(true);
    const comm_status_t copy = comm_copy(arena, data, KIB, COMM_NONBLOCKING);
    test_gpu_before_queries(block_query);
    system_await(&query_blocked, 1);
    ck_assert_int_eq(comm_test(copy), copy);
    cm_engine_lock();
    cm_engine_unlock();
    test_gpu_before_queries(NULL);
    __atomic_store_n(&query_released, 1, __ATOMIC_RELEASE);
    test_gpu_hold_library(false);
    REQUIRE_OK(comm_wait(copy));
    EXPECT_BUFFER(arena, KIB, 10, COMM_GPU);
    test_gpu_pinned_free(data);
}
END_TEST

START_TEST(a_waiting_kernel_does_all_the_work) {
    unsigned char *const there = comm_on(arena, job_next());
    uint64_t *const word = (uint64_t *)(void *)(there + 12 * MIB);
    unsigned char *const data = pattern_new(BYTES, 2);
    unsigned char *const result = system_allocate(BYTES);
    const uint16_t indices[] = {2, 0, 1};
    const uint16_t inverse[] = {1, 2, 0};
    const size_t rows[] = {3, BYTES / 3};
    uint64_t old = 1;
    start_waiting_kernel();
    REQUIRE_OK(comm_wait(comm_copy(there + 1, data, BYTES, COMM_NONBLOCKING)));
    REQUIRE_OK(comm_copy(there + 3 * MIB, there + 1, BYTES, 0));
    REQUIRE_OK(comm_copy_gather(there + 6 * MIB, there + 3 * MIB, rows, 2, 0, indices, 3, 0));
    REQUIRE_OK(comm_copy_gather(result, there + 6 * MIB, rows, 2, 0, inverse, 3, 0));
    REQUIRE_OK(comm_atomic_add(word, 5, &old, 0));
    ck_assert_uint_eq(old, 0);
    REQUIRE_OK(comm_copy(data, arena + 1, 8, 0));
    REQUIRE_OK(comm_copy(&old, word, 1, COMM_UNORDERED));
    REQUIRE_OK(comm_fence());
    ck_assert_uint_eq(old, 5);
    end_waiting_kernel();
    EXPECT_PATTERN(result, BYTES / 3 * 3, 2);
    free(data);
    free(result);
}
END_TEST

START_TEST(a_late_helper_does_nothing) {
    buffer_fill(arena, KIB, 3, COMM_GPU);
    start_waiting_kernel();
    REQUIRE_OK(comm_copy(arena + KIB, arena, KIB, 0));
    end_waiting_kernel();
    buffer_fill(arena + KIB, KIB, 4, COMM_GPU);
    const struct gpu_helper late = {gate.mailbox, gate.board, gate.mailbox->posted,
                                    gate.mailbox->job};
    ck_assert_int_eq(cm_gpu()->queue_helper(cm_gpu_queue(0, 0), &late), 0);
    ck_assert_int_eq(cm_gpu()->device_wait(0), 0);
    EXPECT_BUFFER(arena + KIB, KIB, 4, COMM_GPU);
}
END_TEST

START_TEST(a_small_job_overtakes_a_long_span) {
    uint64_t *const word = (uint64_t *)(void *)(arena + ARENA_BYTES) - 1;
    buffer_fill(arena, 7 * MIB, 5, COMM_GPU);
    start_waiting_kernel();
    const comm_status_t span = comm_copy(arena + 7 * MIB, arena, 7 * MIB, COMM_NONBLOCKING);
    REQUIRE_OK(comm_atomic_add(word, 1, NULL, COMM_RELAXED));
    ck_assert_int_eq(comm_test(span), span);
    REQUIRE_OK(comm_wait(span));
    end_waiting_kernel();
    EXPECT_BUFFER(arena + 7 * MIB, 7 * MIB, 5, COMM_GPU);
}
END_TEST

/* A grid that spins by itself may follow, and would never do a job. */
START_TEST(a_kernel_that_has_ended_is_given_no_copy) {
    unsigned char *const data = pattern_new(KIB, 6);
    start_waiting_kernel();
    end_waiting_kernel();
    test_gpu_hold_library(true);
    system_sleep(0.001);
    const comm_status_t copy = comm_copy(arena, data, KIB, COMM_NONBLOCKING);
    system_sleep(0.05);
    ck_assert_int_eq(comm_test(copy), copy);
    test_gpu_hold_library(false);
    REQUIRE_OK(comm_wait(copy));
    ck_assert_uint_eq(gate.mailbox->job.bytes, 0);
    EXPECT_BUFFER(arena, KIB, 6, COMM_GPU);
    free(data);
}
END_TEST

/* The other device's mailbox has only helpers, so this runs without the hold. */
START_TEST(a_deputy_copies_between_two_gpus) {
    test_gpu_select(1);
    unsigned char *const far = comm_alloc_local(BYTES, 1, COMM_GPU);
    test_gpu_select(0);
    buffer_fill(arena, BYTES, 7, COMM_GPU);
    for (int round = 0; round < 2; round++) {
        buffer_fill(arena + 4 * MIB, BYTES, 0, COMM_GPU);
        cm_deputy = (struct deputy){true, {{(uintptr_t)arena, ARENA_BYTES, 0}}};
        const uint64_t before = gate.mailbox->posted;
        REQUIRE_OK(comm_copy(comm_global(far), arena, BYTES, 0));
        REQUIRE_OK(comm_copy(arena + 4 * MIB, comm_global(far), BYTES, 0));
        cm_deputy.active = false;
        ck_assert_uint_gt(gate.mailbox->posted, before);
        EXPECT_BUFFER(arena + 4 * MIB, BYTES, 7, COMM_GPU);
        /* The program's own copy connects the devices, if they can be. */
        REQUIRE_OK(comm_copy(far, arena + 8 * MIB, BYTES, 0));
    }
    REQUIRE_OK(comm_free(far));
}
END_TEST

START_TEST(a_job_whose_helper_fails_is_reported_and_withdrawn) {
    const size_t bytes = (size_t)system_number("STANDIN_FAIL_COPY_BYTES", 0);
    buffer_fill(arena, MIB, 8, COMM_GPU);
    buffer_fill(arena + MIB, MIB, 9, COMM_GPU);
    EXPECT_ERROR(comm_copy(arena + MIB, arena, bytes, 0), COMM_ERR_GPU);
    start_waiting_kernel();
    end_waiting_kernel();
    EXPECT_BUFFER(arena + MIB, MIB, 9, COMM_GPU);
    REQUIRE_OK(comm_copy(arena + MIB, arena, MIB, 0));
    EXPECT_BUFFER(arena + MIB, MIB, 8, COMM_GPU);
}
END_TEST

START_TEST(the_job_ends) {
    test_gpu_stream_destroy(stream.handle);
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(void) {
    harness_run_together(the_job_starts);
    harness_run_together(writes_from_pageable_memory_arrive);
    harness_run_together(a_query_that_blocks_leaves_the_engine_free);
    harness_run_together(a_waiting_kernel_does_all_the_work);
    harness_run_together(a_late_helper_does_nothing);
    harness_run_together(a_small_job_overtakes_a_long_span);
    harness_run_together(a_kernel_that_has_ended_is_given_no_copy);
    harness_run_together(a_deputy_copies_between_two_gpus);
    harness_run_together(a_job_whose_helper_fails_is_reported_and_withdrawn);
    harness_run(the_job_ends);
    return EXIT_SUCCESS;
}
