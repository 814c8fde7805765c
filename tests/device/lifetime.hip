/* Tests that need a job of their own: its beginning and end, and its time limit. */
#include "suite.h"

#include <cstdio>

namespace {

/* If `far` is null, every call must be refused for the library's state. */
__global__ void try_calls(verdict *outcome, uint64_t *near, uint64_t *far, int here) {
    const comm_status_t expected = far ? COMM_OK : COMM_ERR_STATE;
    uint64_t *const word = far ? far : near + 1;
    KERNEL_EXPECT(comm_here(), far ? here : COMM_ERR_STATE, 0);
    KERNEL_EXPECT(comm_num_locales() > 0, far != nullptr, 0);
    KERNEL_EXPECT(comm_copy(word, near, 1, 0), expected, 0);
    KERNEL_EXPECT(comm_atomic_add(word, 1, nullptr, COMM_UNORDERED), expected, 0);
    KERNEL_EXPECT(comm_fence(), expected, 0);
    KERNEL_EXPECT(comm_copy(near + 2, word, 1, COMM_BY_BLOCK), expected, 0);
    KERNEL_EXPECT(comm_barrier(COMM_TEAM_ALL), expected, 0);
}

void check_calls(uint64_t *far) {
    const pinned<uint64_t> near(3);
    near[0] = 41;
    RUN(try_calls, 1, 1, near.get(), far, far ? comm_here() : 0);
    ck_assert_uint_eq(near[1], 0);
    ck_assert_uint_eq(near[2], far ? 42 : 0);
}

uint64_t *host_word;

START_TEST(calls_are_refused_before_init) {
    card_open();
    check_calls(nullptr);
}
END_TEST

START_TEST(calls_are_refused_until_the_gpu_is_attached) {
    host_word = static_cast<uint64_t *>(job_allocate(sizeof *host_word, COMM_HOST));
    check_calls(nullptr);
    REQUIRE_OK(comm_attach_gpu());
    check_calls(comm_on(host_word, job_next()));
}
END_TEST

START_TEST(an_idle_proxy_sleeps_and_wakes_again) {
    constexpr double IDLE_SECONDS = 0.5;
    system_sleep(0.1);
    double before = 0;
    double after = 0;
    ck_assert_int_gt(system_threads_named("comm-proxy", &before), 0);
    system_sleep(IDLE_SECONDS);
    ck_assert_int_gt(system_threads_named("comm-proxy", &after), 0);
    const double used = after - before;
    REQUIRE(used < IDLE_SECONDS / 5, "it ran for %g s of %g", used, IDLE_SECONDS);
    check_calls(comm_on(host_word, job_next()));
}
END_TEST

/* This one is attached by an allocation. */
START_TEST(a_second_gpu_may_be_chosen_later) {
    const card_state first = card;
    REQUIRE_HIP(hipSetDevice(1));
    card_open();
    check_calls(nullptr);
    auto *const word = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_GPU));
    check_calls(comm_on(word, job_next()));
    check_calls(comm_on(host_word, job_next()));
    card_close();
    REQUIRE_HIP(hipSetDevice(0));
    card = first;
    check_calls(comm_on(word, job_next()));
    REQUIRE_OK(comm_free(word));
}
END_TEST

START_TEST(calls_are_refused_after_finalize) {
    check_calls(nullptr);
    ck_assert_int_eq(system_threads_named("comm-proxy", nullptr), 0);
    card_close();
}
END_TEST

__global__ void wait_in_vain(verdict *outcome, const uint64_t *word, uint64_t *line) {
    kernel_tells(line, __LINE__ + 1);
    KERNEL_EXPECT(comm_wait_until(word, COMM_EQ, 1), COMM_ERR_TIMEOUT, 0);
}

/* hipFree waits for the kernel, perhaps holding locks of the runtime. */
void check_timeout(comm_memory_t where, bool frees) {
    auto *const word = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), where));
    const pinned<uint64_t> line(1);
    void *spare = nullptr;
    REQUIRE_HIP(hipMalloc(&spare, MIB));
    const char *const limit = getenv("COMM_TIMEOUT");
    REQUIRE(limit, "this test needs COMM_TIMEOUT");

    capture_begin();
    const double start = system_seconds();
    START(wait_in_vain, 1, 1, comm_global(word), line.get());
    system_await(line.get(), 1);
    REQUIRE_HIP(frees ? hipFree(spare) : hipSuccess);
    FINISH();
    const double waited = system_seconds() - start;
    const comm_status_t fenced = comm_fence();
    const char *const text = capture_end();

    char site[sizeof __FILE__ + 32];
    snprintf(site, sizeof site, "%s:%" PRIu64 ":", __FILE__, line[0]);
    ck_assert_int_eq(fenced, COMM_ERR_TIMEOUT);
    REQUIRE(capture_count(text, site) == 1, "%s is not named once in: %s", site, text);
    REQUIRE(waited > 0.9 * strtod(limit, nullptr), "it gave up after %g s", waited);
    REQUIRE_HIP(frees ? hipSuccess : hipFree(spare));
    REQUIRE_OK(comm_free(word));
}

START_TEST(a_kernels_wait_times_out) {
    check_timeout(COMM_GPU, false);
    check_timeout(COMM_HOST, false);
}
END_TEST

START_TEST(a_kernels_wait_times_out_while_the_host_frees_memory) {
    check_timeout(COMM_GPU, true);
}
END_TEST

} // namespace

void job_states() {
    harness_run(calls_are_refused_before_init);
    job_start(1);
    harness_run_together(calls_are_refused_until_the_gpu_is_attached);
    harness_run_together(an_idle_proxy_sleeps_and_wakes_again);
    int devices = 0;
    REQUIRE_HIP(hipGetDeviceCount(&devices));
    if (job_everywhere(devices > 1)) {
        harness_run_together(a_second_gpu_may_be_chosen_later);
    } else if (comm_here() == 0) {
        puts("not run: there is no second GPU");
    }
    REQUIRE_OK(comm_finalize());
    harness_run(calls_are_refused_after_finalize);
}

void job_timeouts() {
    job_start(1);
    card_open();
    REQUIRE_OK(comm_attach_gpu());
    harness_run_together(a_kernels_wait_times_out);
    harness_run_together(a_kernels_wait_times_out_while_the_host_frees_memory);
    card_close();
    REQUIRE_OK(comm_finalize());
}
