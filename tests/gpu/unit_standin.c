/* The stand-in is as strict as the tests that run on it assume. */
#include "unit.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

START_TEST(device_memory_faults_on_the_host) {
    volatile unsigned char *const address = device_memory(0, 8);
    /* A sanitizer's handler would turn the signal into an exit. */
    signal(SIGSEGV, SIG_DFL);
    if (_i == 0) {
        *address = 1;
    } else {
        ck_assert_uint_le(*address, UINT8_MAX);
    }
    ck_abort_msg("the access did not fault");
}
END_TEST

START_TEST(fresh_memory_is_not_zero) {
    const size_t bytes = ((size_t)5 << 30) + 1;
    const unsigned char *const large = device_memory(0, bytes);
    ck_assert_uint_ne(device_byte(large), 0);
    ck_assert_uint_ne(device_byte(large + bytes - 1), 0);
    ck_assert_uint_ne(device_byte(device_memory(0, 8) + 7), 0);
    ck_assert_uint_ne(pinned_memory(8)[7], 0);
}
END_TEST

START_TEST(offsets_past_4_gib_do_not_wrap) {
    const size_t far = (size_t)4 << 30;
    unsigned char *const large = device_memory(0, far + 1);
    ASSERT_OK(hipMemset(large, 1, 1));
    ASSERT_OK(hipMemset(large + far, 2, 1));
    ck_assert_uint_eq(device_byte(large), 1);
    ck_assert_uint_eq(device_byte(large + far), 2);
}
END_TEST

START_TEST(a_freed_address_comes_back_as_host_memory) {
    const size_t bytes = (size_t)1 << 16;
    unsigned char *const address = device_memory(0, bytes);
    ASSERT_OK(hipFree(address));
    ck_assert_ptr_eq(
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), address);
    address[0] = 3;
    ck_assert_uint_eq(device_byte(address), 3);
}
END_TEST

START_TEST(a_copy_reads_and_writes_late) {
    setenv("STANDIN_COPY_DELAY_US", "500000", 1);
    unsigned char *const bytes = pinned_memory(2);
    hipStream_t stream = NULL;
    ASSERT_OK(hipStreamCreate(&stream));
    bytes[0] = 1;
    bytes[1] = 0;
    const double start = seconds_now();
    ASSERT_OK(hipMemcpyAsync(bytes + 1, bytes, 1, hipMemcpyDefault, stream));
    bytes[0] = 2;
    ck_assert_uint_eq(bytes[1], 0);
    ASSERT_OK(hipStreamSynchronize(stream));
    ck_assert_double_ge(seconds_now() - start, 0.5);
    ck_assert_uint_eq(bytes[1], 2);
    ASSERT_OK(hipStreamDestroy(stream));
}
END_TEST

START_TEST(work_finishes_with_no_further_call) {
    unsigned char *const byte = pinned_memory(1);
    const volatile unsigned char *const watched = byte;
    /* The pause lets the worker fall asleep, so the second round has to wake it. */
    for (int value = 1; value <= 2; value++) {
        ASSERT_OK(hipMemsetAsync(byte, value, 1, NULL));
        const double deadline = seconds_now() + 30;
        do {
            usleep(20000);
        } while (*watched != value && seconds_now() < deadline);
        ck_assert_int_eq(*watched, value);
    }
}
END_TEST

START_TEST(frees_and_null_stream_copies_wait_for_earlier_work) {
    setenv("STANDIN_COPY_DELAY_US", "20000", 1);
    unsigned char *const byte = pinned_memory(1);
    hipStream_t stream = NULL;
    ASSERT_OK(hipStreamCreate(&stream));
    ASSERT_OK(hipMemsetAsync(byte, 1, 1, stream));
    ASSERT_OK(hipFree(device_memory(0, 1)));
    ck_assert_uint_eq(*byte, 1);
    ASSERT_OK(hipMemsetAsync(byte, 2, 1, stream));
    ASSERT_OK(hipDeviceSynchronize());
    ck_assert_uint_eq(*byte, 2);

    unsigned char *const on_device = device_memory(0, 1);
    ASSERT_OK(hipMemsetAsync(on_device, 3, 1, stream));
    ck_assert_uint_eq(device_byte(on_device), 3);
}
END_TEST

START_TEST(an_error_outlasts_later_successes) {
    unsigned char byte = 0;
    ck_assert_int_eq(hipMemcpy(device_memory(0, 1), &byte, 1, hipMemcpyDeviceToHost),
                     hipErrorInvalidValue);
    ASSERT_OK(hipSetDevice(0));
    ck_assert_int_eq(hipPeekAtLastError(), hipErrorInvalidValue);
    ck_assert_int_eq(hipGetLastError(), hipErrorInvalidValue);
    ASSERT_OK(hipGetLastError());
}
END_TEST

static void *read_current_device(void *device) {
    (void)hipGetDevice(device);
    return NULL;
}

START_TEST(each_thread_has_its_own_device) {
    ASSERT_OK(hipSetDevice(1));
    int device = -1;
    pthread_t thread;
    ASSERT_OK(pthread_create(&thread, NULL, read_current_device, &device));
    ASSERT_OK(pthread_join(thread, NULL));
    ck_assert_int_eq(device, 0);
}
END_TEST

START_TEST(an_overlapping_copy_aborts) {
    unsigned char *const address = device_memory(0, 16);
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(0, &queue));
    (void)gpu->queue_copy(queue, address + 7, address, 8);
    ck_abort_msg("the copy was accepted");
}
END_TEST

START_TEST(pageable_memory_on_a_queue_aborts) {
    unsigned char plain[8] = {0};
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(0, &queue));
    (void)gpu->queue_copy(queue, device_memory(0, 8), plain, 8);
    ck_abort_msg("the copy was accepted");
}
END_TEST

START_TEST(a_forbidden_start_aborts) {
    setenv("STANDIN_FORBID_START", "1", 1);
    int count = 0;
    (void)gpu->device_count(&count);
    ck_abort_msg("the runtime started");
}
END_TEST

void add_standin_tests(Suite *suite) {
    TCase *const tests = tcase_create("stand-in");
    tcase_add_loop_test_raise_signal(tests, device_memory_faults_on_the_host, SIGSEGV, 0, 2);
    tcase_add_test(tests, fresh_memory_is_not_zero);
    tcase_add_test(tests, offsets_past_4_gib_do_not_wrap);
    tcase_add_test(tests, a_freed_address_comes_back_as_host_memory);
    tcase_add_test(tests, a_copy_reads_and_writes_late);
    tcase_add_test(tests, work_finishes_with_no_further_call);
    tcase_add_test(tests, frees_and_null_stream_copies_wait_for_earlier_work);
    tcase_add_test(tests, an_error_outlasts_later_successes);
    tcase_add_test(tests, each_thread_has_its_own_device);
    tcase_add_test_raise_signal(tests, an_overlapping_copy_aborts, SIGABRT);
    tcase_add_test_raise_signal(tests, pageable_memory_on_a_queue_aborts, SIGABRT);
    tcase_add_test_raise_signal(tests, a_forbidden_start_aborts, SIGABRT);
    suite_add_tcase(suite, tests);
}
