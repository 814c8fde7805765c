/* What only the stand-in can show of kernels: when they run, what they may touch, and the count. */
#include "runtime.h"
#include "unit.h"

#include <signal.h>
#include <stdlib.h>

static struct gpu_queue *queue;

/* On device 0. */
static void queue_word_copies(void *dst, const void *src, size_t count) {
    struct communication_move *const moves =
        (struct communication_move *)pinned_memory(count * sizeof *moves);
    for (size_t i = 0; i < count; i++) {
        moves[i] = (struct communication_move){.dst = (uintptr_t)dst,
                                               .src = (uintptr_t)src,
                                               .bytes = 8,
                                               .operation = COMM_DETAIL_MOVE_COPY};
    }
    ASSERT_OK(gpu->queue_create(0, &queue));
    ASSERT_OK(gpu->queue_moves(queue, moves, count));
}

START_TEST(a_kernel_runs_late) {
    setenv("STANDIN_COPY_DELAY_US", "600000000", 1);
    unsigned char *const pinned = pinned_memory(16);
    pinned[0] = 1;
    pinned[8] = 2;
    queue_word_copies(pinned, pinned + 8, 1);
    bool idle = true;
    ASSERT_OK(gpu->queue_poll(queue, &idle));
    ck_assert(!idle);
    ck_assert_uint_eq(pinned[0], 1);
}
END_TEST

START_TEST(a_kernel_reaches_a_peer_once_enabled) {
    unsigned char *const pinned = pinned_memory(8);
    unsigned char *const on_peer = device_memory(1, 8);
    pinned[0] = 7;
    ASSERT_OK(gpu->enable_peer(0, 1));
    queue_word_copies(on_peer, pinned, 1);
    ASSERT_OK(gpu->queue_wait(queue));
    ck_assert_uint_eq(device_byte(on_peer), 7);
}
END_TEST

START_TEST(a_kernel_aborts_on_memory_out_of_reach) {
    uint64_t pageable = 0;
    void *const places[] = {&pageable, device_memory(1, 8), device_memory(0, 8) + 1};
    queue_word_copies(places[_i], pinned_memory(8), 1);
    ASSERT_OK(gpu->queue_wait(queue));
}
END_TEST

START_TEST(a_launch_and_a_copy_count_once_each) {
    ck_assert(test_gpu_open());
    unsigned char *const pinned = pinned_memory(8);
    unsigned char *const on_device = device_memory(0, 8);
    const long before = test_gpu_runtime_calls();
    ck_assert_int_ge(before, 0);
    queue_word_copies(on_device, pinned, 1000);
    ck_assert_int_eq(test_gpu_runtime_calls(), before + 1);
    ASSERT_OK(gpu->queue_copy(queue, pinned, on_device, 8));
    ck_assert_int_eq(test_gpu_runtime_calls(), before + 2);
}
END_TEST

START_TEST(a_wait_reports_a_failed_copy) {
    setenv("STANDIN_FAIL_COPY_BYTES", "77", 1);
    ASSERT_OK(gpu->queue_create(1, &queue));
    ASSERT_OK(gpu->queue_copy(queue, device_memory(1, 77), pinned_memory(77), 77));
    ck_assert_int_eq(gpu->queue_wait(queue), hipErrorIllegalAddress);
    ASSERT_OK(gpu->queue_wait(queue));
}
END_TEST

void add_launch_tests(Suite *suite) {
    TCase *const tests = tidy_case("launches");
    tcase_add_test(tests, a_kernel_runs_late);
    tcase_add_test(tests, a_kernel_reaches_a_peer_once_enabled);
    tcase_add_loop_test_raise_signal(tests, a_kernel_aborts_on_memory_out_of_reach, SIGABRT, 0, 3);
    tcase_add_test(tests, a_launch_and_a_copy_count_once_each);
    tcase_add_test(tests, a_wait_reports_a_failed_copy);
    suite_add_tcase(suite, tests);
}
