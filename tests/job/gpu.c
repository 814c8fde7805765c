/* How the library finds GPU memory, and what it does when the runtime refuses or fails. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "../support/traffic.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The library remembers that a mapping is host memory only after many look-ups. */
enum {
    COPIES_TO_BE_REMEMBERED = 20000
};

static void start_with_gpu(int minimum_locales) {
    job_start(minimum_locales);
    ck_assert_msg(test_gpu_open(), "there is no GPU");
}

static void copy_often(uint64_t *shared, const void *memory, size_t bytes) {
    const size_t step = bytes / COPIES_TO_BE_REMEMBERED;
    for (size_t i = 0; i < COPIES_TO_BE_REMEMBERED; i++) {
        REQUIRE_OK(comm_copy_bytes(shared, (const char *)memory + i * step, sizeof *shared, 0));
    }
}

static void expect_kind(unsigned char *memory, comm_memory_t where) {
    const size_t sizes[] = {8, 5000};
    unsigned char host[5000];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        buffer_fill(memory, sizes[i], 1, where);
        REQUIRE_OK(comm_copy(host, memory, sizes[i], 0));
        EXPECT_PATTERN(host, sizes[i], 1);
        pattern_fill(host, sizes[i], 2);
        REQUIRE_OK(comm_copy(memory, host, sizes[i], 0));
        EXPECT_BUFFER(memory, sizes[i], 2, where);
    }
    ck_assert_str_eq(comm_route(host, memory), where == COMM_GPU ? "gpu-local" : "memcpy");
}

static int is_runtime(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strstr(object->dlpi_name, "libamdhip64") != NULL;
}

START_TEST(a_host_only_program_never_loads_the_runtime) {
    job_start(1);
    traffic_exchange();
    ck_assert_int_eq(dl_iterate_phdr(is_runtime, NULL), 0);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(too_many_devices_are_refused) {
    job_start(1);
    ck_assert_ptr_null(comm_alloc(1, 1, COMM_GPU));
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "65 devices are visible, and the limit is 64"));
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(a_gpu_first_touched_after_init_is_recognised) {
    job_start(1);
    uint64_t *shared = job_allocate(sizeof *shared, COMM_HOST);
    unsigned char *host = system_allocate(MIB);
    copy_often(shared, host, MIB);
    free(host);

    ck_assert_msg(test_gpu_open(), "there is no GPU");
    unsigned char *gpu = test_gpu_malloc(MIB);
    expect_kind(gpu, COMM_GPU);
    buffer_fill(gpu, sizeof *shared, 3, COMM_GPU);
    BARRIER();
    ck_assert_int_eq(comm_copy_bytes(comm_on(shared, job_next()), gpu, sizeof *shared, 0), COMM_OK);
    BARRIER();
    EXPECT_PATTERN(shared, sizeof *shared, 3);
    test_gpu_free(gpu);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static unsigned char *map_host(void *address, size_t bytes) {
    void *memory = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED, "mmap failed");
    return memory;
}

static bool lies_in(const void *address, uintptr_t start, size_t bytes) {
    return (uintptr_t)address - start < bytes;
}

/* Returns whether the runtime took the place of the host's memory, and gave it up again. */
static bool turn_host_memory_into_gpu_memory_and_back(uint64_t *shared, bool from_malloc) {
    /* Large enough that malloc maps it, and that no earlier hole can hold half of it. */
    const size_t bytes = 512 * MIB;
    unsigned char *host = from_malloc ? system_allocate(bytes) : map_host(NULL, bytes);
    const uintptr_t start = (uintptr_t)host;
    copy_often(shared, host, MIB);
    copy_often(shared, host, bytes);
    if (from_malloc) {
        free(host);
    } else {
        ck_assert_int_eq(munmap(host, bytes), 0);
    }

    unsigned char *gpu = test_gpu_malloc(bytes / 2);
    const uintptr_t place = (uintptr_t)gpu;
    const bool became_gpu_memory = lies_in(gpu, start, bytes);
    expect_kind(gpu, COMM_GPU);
    test_gpu_free(gpu);

    host = map_host((void *)place, MIB);
    const bool became_host_memory = (uintptr_t)host == place;
    expect_kind(host, COMM_HOST);
    ck_assert_int_eq(munmap(host, MIB), 0);
    return became_gpu_memory && became_host_memory;
}

START_TEST(a_freed_address_may_return_as_the_other_kind) {
    start_with_gpu(1);
    uint64_t *shared = job_allocate(sizeof *shared, COMM_HOST);
    /* Whatever is made at the first use of a GPU must not take the place that is to be reused. */
    unsigned char *first = test_gpu_malloc(MIB);
    expect_kind(first, COMM_GPU);

    const bool after_munmap = turn_host_memory_into_gpu_memory_and_back(shared, false);
    const bool after_free = turn_host_memory_into_gpu_memory_and_back(shared, true);
    if (!after_munmap && !after_free) {
        harness_skip("the runtime did not reuse the addresses of host memory");
    }
    test_gpu_free(first);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(two_devices_copy_to_each_other) {
    const size_t bytes = 2 * MIB + 3;
    start_with_gpu(1);
    ck_assert_int_ge(test_gpu_count(), 2);
    unsigned char *plain[2];
    unsigned char *symmetric[2];
    for (int device = 0; device < 2; device++) {
        test_gpu_select(device);
        plain[device] = buffer_new(bytes, 0, COMM_GPU);
        symmetric[device] = job_allocate(bytes, COMM_GPU);
    }
    for (int from = 0; from < 2; from++) {
        const int to = 1 - from;
        const uint64_t seed = (uint64_t)from + 1;
        buffer_fill(plain[from], bytes, seed, COMM_GPU);
        ck_assert_str_eq(comm_route(plain[to], plain[from]), "gpu-local");
        REQUIRE_OK(comm_copy(plain[to], plain[from], bytes, 0));
        EXPECT_BUFFER(plain[to], bytes, seed, COMM_GPU);
        REQUIRE_OK(comm_copy(comm_on(symmetric[to], job_next()), plain[from], bytes, 0));
        BARRIER();
        EXPECT_BUFFER(symmetric[to], bytes, seed, COMM_GPU);
        buffer_fill(plain[from], bytes, 0, COMM_GPU);
        REQUIRE_OK(comm_copy(plain[from], comm_on(symmetric[to], job_next()), bytes, 0));
        EXPECT_BUFFER(plain[from], bytes, seed, COMM_GPU);
        BARRIER();
    }
    test_gpu_free(plain[0]);
    test_gpu_free(plain[1]);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static void exchange_without_ipc(unsigned char *own, size_t bytes) {
    unsigned char *next = comm_on(own, job_next());
    unsigned char *near = buffer_new(bytes, (uint64_t)job_next(), COMM_GPU);
    REQUIRE_OK(comm_copy(next, near, bytes, 0));
    BARRIER();
    EXPECT_BUFFER(own, bytes, (uint64_t)comm_here(), COMM_GPU);
    REQUIRE_OK(comm_copy(near, comm_on(own, job_previous()), bytes, 0));
    EXPECT_BUFFER(near, bytes, (uint64_t)job_previous(), COMM_GPU);
    ck_assert_str_eq(comm_route(next, near), "network");
    test_gpu_free(near);
}

START_TEST(refused_ipc_falls_back_and_says_so_once) {
    const size_t bytes = MIB + 3;
    capture_begin();
    start_with_gpu(2);
    exchange_without_ipc(job_allocate(bytes, COMM_GPU), bytes);
    unsigned char *exposed = test_gpu_malloc(bytes);
    ck_assert_ptr_nonnull(comm_expose_symmetric(exposed, bytes));
    exchange_without_ipc(exposed, bytes);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    test_gpu_free(exposed);
    const char *messages = capture_end();
    ck_assert_msg(capture_count(messages, "falling back") == 1, "the locale said: %s", messages);
}
END_TEST

/* The stand-in fails every copy of one length, late. */
static struct {
    unsigned char *dst;
    unsigned char *src;
    size_t bytes;
} doomed;

static void prepare_to_fail(int minimum_locales) {
    start_with_gpu(minimum_locales);
    doomed.bytes = (size_t)system_number("STANDIN_FAIL_COPY_BYTES", 0);
    ck_assert_uint_gt(doomed.bytes, 1);
    doomed.src = job_allocate(doomed.bytes, COMM_GPU);
    doomed.dst = job_allocate(doomed.bytes, COMM_GPU);
}

static comm_status_t start_doomed_copy(void) {
    const comm_status_t handle = comm_copy(doomed.dst, doomed.src, doomed.bytes, COMM_NONBLOCKING);
    REQUIRE(handle > 0, "a nonblocking GPU copy gave %" PRId64, handle);
    return handle;
}

static void *expect_the_fence_to_fail(void *unused) {
    REQUIRE(comm_fence() == COMM_ERR_GPU, "the fence hid a failure");
    return unused;
}

static void *start_doomed_copy_and_end(void *unused) {
    start_doomed_copy();
    return unused;
}

START_TEST(a_failed_gpu_copy_reaches_wait_and_fence) {
    prepare_to_fail(1);
    EXPECT_ERROR(comm_copy(doomed.dst, doomed.src, doomed.bytes, 0), COMM_ERR_GPU);
    ck_assert_int_eq(comm_fence(), COMM_OK);

    capture_begin();
    comm_status_t handle = start_doomed_copy();
    ck_assert_int_eq(comm_wait(handle), COMM_ERR_GPU);
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
    ck_assert_int_eq(comm_wait(handle), COMM_ERR_GPU);
    ck_assert_int_eq(comm_test(handle), COMM_ERR_GPU);
    ck_assert_int_eq(comm_fence(), COMM_OK);

    handle = start_doomed_copy();
    ck_assert_int_eq(comm_fence(), COMM_ERR_GPU);
    ck_assert_int_eq(comm_fence(), COMM_OK);
    ck_assert_int_eq(comm_wait(handle), COMM_ERR_GPU);

    start_doomed_copy();
    system_join_thread(system_start_thread(expect_the_fence_to_fail, NULL));
    ck_assert_int_eq(comm_fence(), COMM_ERR_GPU);
    ck_assert_int_eq(comm_fence(), COMM_OK);

    system_join_thread(system_start_thread(start_doomed_copy_and_end, NULL));
    ck_assert_int_eq(comm_barrier(COMM_TEAM_ALL), COMM_ERR_GPU);

    ck_assert_int_eq(comm_copy(doomed.dst, doomed.src, doomed.bytes - 1, 0), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(an_old_failed_handle_never_yields_success) {
    prepare_to_fail(1);
    const comm_status_t old = start_doomed_copy();
    ck_assert_int_eq(comm_fence(), COMM_ERR_GPU);
    /* More than the library keeps of handles, and then more than it keeps of failures. */
    for (int i = 0; i < 4200; i++) {
        REQUIRE(comm_copy(doomed.dst, doomed.src, 1, COMM_NONBLOCKING) >= 0, "a copy failed");
    }
    ck_assert_int_eq(comm_fence(), COMM_OK);
    ck_assert_int_eq(comm_wait(old), COMM_ERR_GPU);
    for (int i = 0; i < 1100; i++) {
        REQUIRE(comm_wait(start_doomed_copy()) == COMM_ERR_GPU, "a failure was lost");
    }
    const comm_status_t status = comm_wait(old);
    ck_assert(status == COMM_ERR_GPU || status == COMM_ERR_HANDLE);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(a_failure_on_the_targets_gpu_reaches_the_origin) {
    prepare_to_fail(2);
    unsigned char *far = comm_on(doomed.dst, job_next());
    unsigned char *near = system_allocate(doomed.bytes);
    if (comm_here() == 0) {
        EXPECT_ERROR(comm_copy(far, near, doomed.bytes, 0), COMM_ERR_GPU);
        EXPECT_ERROR(comm_copy(near, far, doomed.bytes, 0), COMM_ERR_GPU);
        ck_assert_int_gt(comm_copy(far, near, doomed.bytes, COMM_NONBLOCKING), 0);
        ck_assert_int_eq(comm_fence(), COMM_ERR_GPU);
        ck_assert_int_eq(comm_copy(far, near, doomed.bytes - 1, 0), COMM_OK);
    }
    free(near);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

/* With COMM_GPU_DIRECT on. Returns whether UCX takes GPU memory. */
static bool exchange_directly(void) {
    const size_t bytes = 3 * MIB;
    start_with_gpu(2);
    unsigned char *own = job_allocate(bytes, COMM_GPU);
    unsigned char *src = buffer_new(bytes, 1, COMM_GPU);
    unsigned char *back = buffer_new(bytes, 2, COMM_GPU);
    capture_begin();
    BARRIER();
    REQUIRE_OK(comm_copy(comm_on(own, job_next()), src, bytes, 0));
    REQUIRE_OK(comm_copy(back, comm_on(own, job_next()), bytes, 0));
    BARRIER();
    const int notices = capture_count(capture_end(), "this UCX takes no GPU memory");
    EXPECT_BUFFER(own, bytes, 1, COMM_GPU);
    EXPECT_BUFFER(back, bytes, 1, COMM_GPU);
    ck_assert_int_le(notices, 1);
    /* Each locale made two copies, and served two. */
    ck_assert_uint_eq(comm_counter("gpu-direct-bytes"), notices == 0 ? 4 * bytes : 0);
    buffer_free(back, COMM_GPU);
    buffer_free(src, COMM_GPU);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    return notices == 0;
}

START_TEST(ucx_is_given_gpu_memory) {
    if (!exchange_directly()) {
        harness_skip("this UCX takes no GPU memory");
    }
}
END_TEST

START_TEST(a_ucx_without_gpus_is_named_once) {
    ck_assert(!exchange_directly());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_host_only_program_never_loads_the_runtime,
                                  too_many_devices_are_refused,
                                  a_gpu_first_touched_after_init_is_recognised,
                                  a_freed_address_may_return_as_the_other_kind,
                                  two_devices_copy_to_each_other,
                                  refused_ipc_falls_back_and_says_so_once,
                                  a_failed_gpu_copy_reaches_wait_and_fence,
                                  an_old_failed_handle_never_yields_success,
                                  a_failure_on_the_targets_gpu_reaches_the_origin,
                                  ucx_is_given_gpu_memory,
                                  a_ucx_without_gpus_is_named_once};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
