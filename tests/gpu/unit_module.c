/* The table's entries within one process. */
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define GIB ((size_t)1 << 30)
#define THREADS 8

static enum gpu_memory memory_at(const void *address) {
    enum gpu_memory memory = GPU_MEMORY_DEVICE;
    int device = -1;
    ASSERT_OK(gpu->classify(address, &memory, &device));
    return memory;
}

static int device_at(const void *address) {
    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int device = -1;
    ASSERT_OK(gpu->classify(address, &memory, &device));
    ck_assert_int_eq(memory, GPU_MEMORY_DEVICE);
    return device;
}

START_TEST(devices_are_counted_and_followed) {
    ck_assert_uint_eq(gpu->version, GPU_TABLE_VERSION);
    int count = 0;
    ASSERT_OK(gpu->device_count(&count));
    ck_assert_int_eq(count, 2);
    for (int chosen = 1; chosen >= 0; chosen--) {
        int device = -1;
        ASSERT_OK(hipSetDevice(chosen));
        ASSERT_OK(gpu->current_device(&device));
        ck_assert_int_eq(device, chosen);
    }
}
END_TEST

START_TEST(a_missing_device_is_an_error) {
    void *address = NULL;
    struct gpu_queue *queue = NULL;
    const int error = gpu->allocate(2, 8, &address);
    ck_assert_str_eq(gpu->error_text(error), hipGetErrorString(hipErrorInvalidDevice));
    ck_assert(!gpu->is_out_of_memory(error));
    ck_assert_int_eq(gpu->queue_create(2, &queue), hipErrorInvalidDevice);
    ck_assert_int_eq(gpu->enable_peer(0, 2), hipErrorInvalidDevice);
}
END_TEST

START_TEST(peer_access_can_be_enabled_twice) {
    ASSERT_OK(gpu->enable_peer(1, 0));
    ASSERT_OK(gpu->enable_peer(1, 0));
    ASSERT_OK(gpu->enable_peer(1, 1));
    ASSERT_OK(hipGetLastError());

    ASSERT_OK(hipDeviceEnablePeerAccess(1, 0));
    ASSERT_OK(hipSetDevice(1));
    ck_assert_int_eq(hipDeviceEnablePeerAccess(0, 0), hipErrorPeerAccessAlreadyEnabled);
    ck_assert_int_eq(hipGetLastError(), hipErrorPeerAccessAlreadyEnabled);
    ASSERT_OK(hipSetDevice(0));
}
END_TEST

START_TEST(impossible_peer_access_is_no_error) {
    setenv("STANDIN_NO_PEER_ACCESS", "1", 1);
    int possible = 1;
    ASSERT_OK(hipDeviceCanAccessPeer(&possible, 0, 1));
    ck_assert_int_eq(possible, 0);
    ASSERT_OK(gpu->enable_peer(0, 1));
}
END_TEST

START_TEST(every_kind_of_memory_is_recognised) {
    char plain[64] = {0};
    ck_assert_int_eq(memory_at(plain), GPU_MEMORY_PAGEABLE);
    ck_assert_int_eq(memory_at(NULL), GPU_MEMORY_PAGEABLE);
    ck_assert_int_eq(memory_at(pinned_memory(100) + 99), GPU_MEMORY_PINNED);
    ck_assert_int_eq(device_at(device_memory(0, 100)), 0);
    ck_assert_int_eq(device_at(device_memory(1, 100) + 99), 1);

    void *managed = NULL;
    ASSERT_OK(hipMallocManaged(&managed, 100, hipMemAttachGlobal));
    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int device = -1;
    ASSERT_OK(gpu->classify(managed, &memory, &device));
    ck_assert_int_eq(memory, GPU_MEMORY_MANAGED);
    ck_assert_int_eq(device, 0);

    ASSERT_OK(hipHostRegister(plain, sizeof plain, hipHostRegisterDefault));
    ck_assert_int_eq(memory_at(plain + 1), GPU_MEMORY_PINNED);
    ASSERT_OK(hipHostUnregister(plain));
    ck_assert_int_eq(memory_at(plain + 1), GPU_MEMORY_PAGEABLE);
}
END_TEST

START_TEST(released_memory_is_unknown) {
    unsigned char *const on_device = device_memory(1, 100);
    unsigned char *const pinned = pinned_memory(100);
    ASSERT_OK(gpu->release(1, on_device));
    ASSERT_OK(gpu->release_pinned(1, pinned));
    ck_assert_int_eq(memory_at(on_device), GPU_MEMORY_PAGEABLE);
    ck_assert_int_eq(memory_at(pinned), GPU_MEMORY_PAGEABLE);
    ck_assert_int_ne(gpu->release(1, on_device), 0);
    ck_assert_int_ne(gpu->release_pinned(1, pinned), 0);
}
END_TEST

START_TEST(a_full_device_is_out_of_memory) {
    void *refused = NULL;
    ck_assert(gpu->is_out_of_memory(gpu->allocate(1, SIZE_MAX, &refused)));
    unsigned char *const most = device_memory(1, 9 * GIB);
    ck_assert(gpu->is_out_of_memory(gpu->allocate(1, 9 * GIB, &refused)));
    ck_assert_ptr_null(refused);
    ck_assert_ptr_nonnull(device_memory(0, 9 * GIB));
    ASSERT_OK(gpu->release(1, most));
    ck_assert_ptr_nonnull(device_memory(1, 9 * GIB));
}
END_TEST

START_TEST(a_queue_works_in_order) {
    const size_t bytes = ((size_t)3 << 20) + 5;
    unsigned char *const sent = pinned_memory(bytes);
    unsigned char *const received = pinned_memory(bytes);
    unsigned char *const first = device_memory(0, bytes);
    unsigned char *const second = device_memory(1, bytes);
    for (size_t i = 0; i < bytes; i++) {
        sent[i] = (unsigned char)(1 + i % 251);
    }

    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(_i, &queue));
    ASSERT_OK(gpu->queue_copy(queue, first, sent, bytes));
    ASSERT_OK(gpu->queue_copy(queue, second, first, bytes));
    ASSERT_OK(gpu->queue_zero(queue, second + 3, 7));
    ASSERT_OK(gpu->queue_copy(queue, received, second, bytes));
    ASSERT_OK(wait_for(queue));
    memset(sent + 3, 0, 7);
    ck_assert(memcmp(received, sent, bytes) == 0);
    ASSERT_OK(gpu->queue_destroy(queue));
}
END_TEST

START_TEST(zeroing_covers_exactly_its_range) {
    const size_t bytes = ((size_t)3 << 20) + 5;
    unsigned char *const on_device = device_memory(1, bytes + 1);
    unsigned char *const received = pinned_memory(bytes + 1);
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(1, &queue));
    ASSERT_OK(gpu->queue_zero(queue, on_device, bytes));
    ASSERT_OK(gpu->queue_copy(queue, received, on_device, bytes + 1));
    ASSERT_OK(wait_for(queue));
    size_t zeros = 0;
    while (zeros <= bytes && received[zeros] == 0) {
        zeros++;
    }
    ck_assert_uint_eq(zeros, bytes);
    ASSERT_OK(gpu->queue_destroy(queue));
}
END_TEST

START_TEST(a_busy_queue_neither_leaves_nor_clears_an_error) {
    setenv("STANDIN_COPY_DELAY_US", "600000000", 1);
    static struct gpu_queue *queue;
    ASSERT_OK(gpu->queue_create(1, &queue));
    ASSERT_OK(gpu->queue_zero(queue, device_memory(1, 8), 8));
    bool idle = true;
    ASSERT_OK(gpu->queue_poll(queue, &idle));
    ck_assert(!idle);
    ASSERT_OK(hipGetLastError());

    ck_assert_int_eq(hipSetDevice(9), hipErrorInvalidDevice);
    ASSERT_OK(gpu->queue_zero(queue, device_memory(1, 8), 8));
    ASSERT_OK(gpu->queue_poll(queue, &idle));
    ck_assert_int_eq(hipGetLastError(), hipErrorInvalidDevice);
}
END_TEST

START_TEST(a_copy_that_leaves_its_allocation_is_refused) {
    unsigned char *const on_device = device_memory(1, 100);
    unsigned char *const pinned = pinned_memory(100);
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(1, &queue));
    ck_assert_int_eq(gpu->queue_copy(queue, on_device + 1, pinned, 100), hipErrorInvalidValue);
    ck_assert_int_eq(gpu->queue_copy(queue, on_device, pinned + 1, 100), hipErrorInvalidValue);
    ck_assert_int_eq(gpu->queue_zero(queue, on_device, 101), hipErrorInvalidValue);
    ASSERT_OK(gpu->queue_destroy(queue));
}
END_TEST

START_TEST(a_failed_copy_is_reported_by_the_poll) {
    setenv("STANDIN_FAIL_COPY_BYTES", "77", 1);
    unsigned char *const on_device = device_memory(1, 100);
    unsigned char *const pinned = pinned_memory(100);
    memset(pinned, 1, 100);
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(1, &queue));
    ASSERT_OK(gpu->queue_copy(queue, on_device, pinned, 77));
    ck_assert_int_eq(wait_for(queue), hipErrorIllegalAddress);
    ck_assert_uint_ne(device_byte(on_device), 1);

    ASSERT_OK(gpu->queue_copy(queue, on_device, pinned, 78));
    ASSERT_OK(wait_for(queue));
    ck_assert_uint_eq(device_byte(on_device), 1);
    ASSERT_OK(gpu->queue_destroy(queue));
}
END_TEST

struct lane {
    struct gpu_queue *queue;
    unsigned char *pinned;
    unsigned char *on_device;
    int mistakes;
};

static void *send_there_and_back(void *argument) {
    struct lane *const lane = argument;
    for (unsigned char value = 0; value < 100; value++) {
        lane->pinned[0] = value;
        const bool done = gpu->queue_copy(lane->queue, lane->on_device, lane->pinned, 1) == 0 &&
                          gpu->queue_copy(lane->queue, lane->pinned + 1, lane->on_device, 1) == 0 &&
                          wait_for(lane->queue) == 0;
        lane->mistakes += !done || lane->pinned[1] != value;
    }
    return NULL;
}

START_TEST(threads_share_a_queue) {
    struct gpu_queue *queue = NULL;
    ASSERT_OK(gpu->queue_create(1, &queue));
    struct lane lanes[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        lanes[i] = (struct lane){queue, pinned_memory(2), device_memory(1, 1), 0};
        ASSERT_OK(pthread_create(&threads[i], NULL, send_there_and_back, &lanes[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        ASSERT_OK(pthread_join(threads[i], NULL));
        ck_assert_int_eq(lanes[i].mistakes, 0);
    }
    ASSERT_OK(gpu->queue_destroy(queue));
}
END_TEST

void add_module_tests(Suite *suite) {
    TCase *const tests = tidy_case("module");
    tcase_add_test(tests, devices_are_counted_and_followed);
    tcase_add_test(tests, a_missing_device_is_an_error);
    tcase_add_test(tests, peer_access_can_be_enabled_twice);
    tcase_add_test(tests, impossible_peer_access_is_no_error);
    tcase_add_test(tests, every_kind_of_memory_is_recognised);
    tcase_add_test(tests, released_memory_is_unknown);
    tcase_add_test(tests, a_full_device_is_out_of_memory);
    tcase_add_loop_test(tests, a_queue_works_in_order, 0, 2);
    tcase_add_test(tests, zeroing_covers_exactly_its_range);
    tcase_add_test(tests, a_busy_queue_neither_leaves_nor_clears_an_error);
    tcase_add_test(tests, a_copy_that_leaves_its_allocation_is_refused);
    tcase_add_test(tests, a_failed_copy_is_reported_by_the_poll);
    tcase_add_test(tests, threads_share_a_queue);
    suite_add_tcase(suite, tests);
}
