/* Kernels that go on using the proxy beside a free, an earlier failure or a lost peer, and one
 * that starves the host. */
#include "suite.h"

#include <csignal>
#include <cstdlib>
#include <unistd.h>

namespace {

constexpr size_t RUNS = 8;

/* Every other word of `far`, into `near`. */
__device__ comm_status_t get_strided(uint64_t *near, const uint64_t *far, comm_flags_t flags) {
    const ptrdiff_t dst_strides[] = {1};
    const ptrdiff_t src_strides[] = {2};
    const size_t counts[] = {RUNS};
    return comm_wait(comm_copy_strided(near, far, dst_strides, src_strides, counts, 1, flags));
}

__global__ void keep_adding(verdict *outcome, uint64_t *far, uint64_t *started, unsigned count) {
    kernel_tells(started, 1);
    for (unsigned i = 0; i < count; i++) {
        uint64_t old = 0;
        KERNEL_OK(comm_atomic_add(far, 1, &old, 0));
        KERNEL_EXPECT(old, i, i);
    }
}

/* Unmapping each twin waits for the kernel, so the proxy must not be the one to do it. */
START_TEST(a_free_does_not_stop_the_proxy) {
    for (int round = 0; round < 3; round++) {
        auto *const word = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_HOST));
        void *const chunk = job_allocate(8 * MIB, COMM_HOST);
        const pinned<uint64_t> started(1);
        START(keep_adding, 1, 1, comm_on(word, job_next()), started.get(), scaled(500, 2000));
        system_await(started.get(), 1);
        REQUIRE_OK(comm_free(chunk));
        FINISH();
        REQUIRE_OK(comm_free(word));
    }
}
END_TEST

__global__ void overrun(verdict *outcome, uint64_t *far) {
    const uint64_t value = 1;
    KERNEL_EXPECT(comm_copy(far + 2 * RUNS, &value, 1, COMM_UNORDERED) <= 0, true, 0);
}

__global__ void get_both_ways(verdict *outcome, uint64_t *near, const uint64_t *far) {
    uint64_t own[RUNS] = {};
    KERNEL_OK(get_strided(near, far, 0));
    KERNEL_OK(get_strided(near, far, COMM_NONBLOCKING));
    KERNEL_OK(get_strided(own, far, 0));
    KERNEL_EXPECT(own[RUNS - 1], 2 * RUNS - 2, 0);
    KERNEL_EXPECT(near[RUNS - 1], 2 * RUNS - 2, 0);
}

START_TEST(a_shape_does_not_inherit_a_refusal) {
    uint64_t words[2 * RUNS];
    for (size_t i = 0; i < 2 * RUNS; i++) {
        words[i] = i;
    }
    auto *const exposed = static_cast<uint64_t *>(comm_expose_symmetric(words, sizeof words));
    const pinned<uint64_t> near(RUNS);
    capture_begin();
    RUN(overrun, 1, 1, comm_on(exposed, job_next()));
    RUN(get_both_ways, 1, 1, near.get(), comm_on(exposed, job_next()));
    const comm_status_t fenced = comm_fence();
    capture_end();
    ck_assert_int_eq(fenced, COMM_ERR_BOUNDS);
    RUN(get_both_ways, 1, 1, near.get(), comm_on(exposed, job_next()));
    REQUIRE_OK(comm_unexpose(exposed));
}
END_TEST

__host__ __device__ bool is_loss(comm_status_t status) {
    return status == COMM_ERR_TIMEOUT || status == COMM_ERR_PEER_LOST;
}

/* Even threads use the stopped locale 1, and odd ones locale 2, in one crowd. */
__global__ void use_both_peers(verdict *outcome, uint64_t *shared, uint64_t *near) {
    const unsigned thread = static_cast<unsigned>(thread_in_grid());
    const bool is_doomed = thread % 2 == 0;
    uint64_t *const far = comm_on(shared, is_doomed ? 1 : 2);
    uint64_t old = 0;
    const comm_status_t status = thread < 2 ? get_strided(near + thread * RUNS, far, 0)
                                            : comm_atomic_add(far + 1, 1, &old, COMM_RELAXED);
    KERNEL_EXPECT(is_doomed ? is_loss(status) : status == COMM_OK, true, thread);
}

__global__ void wait_after_loss(verdict *outcome, const uint64_t *word) {
    KERNEL_EXPECT(comm_wait_until(word, COMM_EQ, 1), COMM_ERR_PEER_LOST, 0);
}

void work_beside_stopped(pid_t peer, uint64_t *shared) {
    constexpr unsigned THREADS = 64;
    const pinned<uint64_t> near(2 * RUNS);
    uint64_t added = 0;
    ck_assert_int_eq(kill(peer, SIGSTOP), 0);
    system_await_stopped(peer);
    RUN(use_both_peers, 1, THREADS, shared, near.get());
    RUN(use_both_peers, 1, THREADS, shared, near.get());
    RUN(wait_after_loss, 1, 1, shared + 2);
    REQUIRE_OK(comm_copy(&added, comm_on(shared + 1, 2), 1, 0));
    ck_assert_uint_eq(added, THREADS - 2);
    ck_assert(is_loss(comm_fence()));
    ck_assert_int_eq(kill(peer, SIGCONT), 0);
}

START_TEST(a_lost_peer_fails_only_its_own_requests) {
    job_start(3);
    auto *const shared =
        static_cast<uint64_t *>(job_allocate(2 * RUNS * sizeof(uint64_t), COMM_HOST));
    const uint64_t pid = static_cast<uint64_t>(getpid());
    if (comm_here() == 0) {
        card_open();
        REQUIRE_OK(comm_attach_gpu());
    }
    BARRIER();
    if (comm_here() == 0) {
        system_await(shared, 1);
        work_beside_stopped(static_cast<pid_t>(shared[0]), shared);
        card_close();
        job_signal(shared + 3, 2, 1);
    } else if (comm_here() == 1) {
        /* It may be stopped before it hears that this has arrived. */
        REQUIRE_OK(comm_copy(comm_on(shared, 0), &pid, 1, DEFERRED));
    } else {
        system_await(shared + 3, 1);
    }
    ck_assert(is_loss(comm_finalize()));
}
END_TEST

__global__ void spin(verdict *outcome, unsigned *arrivals, uint64_t *is_full,
                     const uint64_t *may_end) {
    (void)outcome;
    if (threadIdx.x == 0 && atomicAdd(arrivals, 1U) + 1 == gridDim.x) {
        kernel_tells(is_full, 1);
    }
    const uint64_t start = communication::machine::clock_ns();
    while (*static_cast<const volatile uint64_t *>(may_end) == 0 &&
           communication::machine::clock_ns() - start < UINT64_C(60000000000)) {
        communication::machine::pause(1000000);
    }
}

uint64_t *allocate_gpu_words(int locales) {
    job_start(locales);
    card_open();
    return static_cast<uint64_t *>(job_allocate((RUNS + 1) * sizeof(uint64_t), COMM_GPU));
}

/* Leaves the GPU unable to start anything, until the word that it returns is set. */
uint64_t *fill_the_card(uint64_t *words) {
    constexpr unsigned THREADS = scaled(1, 256);
    static const auto *const flags = new pinned<uint64_t>(2);
    START(spin, resident_blocks(spin, THREADS), THREADS, reinterpret_cast<unsigned *>(words + RUNS),
          flags->get(), flags->get() + 1);
    system_await(flags->get(), 1);
    return flags->get() + 1;
}

/* The script of these two awaits the job's end. */

START_TEST(a_starved_atomic_ends_the_job) {
    uint64_t *const words = allocate_gpu_words(1);
    fill_the_card(words);
    ck_abort_msg("the atomic returned %" PRId64, comm_atomic_add(words, 1, nullptr, 0));
}
END_TEST

START_TEST(a_starved_gather_ends_the_job) {
    uint64_t *const words = allocate_gpu_words(1);
    fill_the_card(words);
    const size_t shape[] = {2};
    ck_abort_msg("the gather returned %" PRId64,
                 comm_copy_gather(words, words + 2, shape, 1, 0, words + 4, 2, 0));
}
END_TEST

/* With COMM_TIMEOUT=1 a locale's own work may stand still for 4 s. */
START_TEST(a_peers_starved_atomic_spares_the_owner) {
    constexpr unsigned STALL_SECONDS = 6;
    uint64_t *const words = allocate_gpu_words(2);
    auto *const is_full = static_cast<uint64_t *>(job_allocate(sizeof(uint64_t), COMM_HOST));
    if (comm_here() == 0) {
        system_await(is_full, 1);
        ck_assert_int_eq(comm_atomic_add(comm_on(words, 1), 1, nullptr, 0), COMM_ERR_TIMEOUT);
        sleep(STALL_SECONDS);
    } else {
        uint64_t *const may_end = fill_the_card(words);
        job_signal(is_full, 0, 1);
        sleep(STALL_SECONDS);
        __atomic_store_n(may_end, 1, __ATOMIC_RELEASE);
        FINISH();
    }
    card_close();
    ck_assert(is_loss(comm_finalize()));
}
END_TEST

} // namespace

void suite_mishaps() {
    harness_run_together(a_free_does_not_stop_the_proxy);
    harness_run_together(a_shape_does_not_inherit_a_refusal);
}

void job_loss() {
    harness_run(a_lost_peer_fails_only_its_own_requests);
}

void job_starved_atomic() {
    harness_run(a_starved_atomic_ends_the_job);
}

void job_starved_gather() {
    harness_run(a_starved_gather_ends_the_job);
}

void job_starved_peer() {
    harness_run(a_peers_starved_atomic_spares_the_owner);
}
