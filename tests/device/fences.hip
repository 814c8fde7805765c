/* What completes a pending operation: a handle, either side's fence, or time. */
#include "model.h"

namespace {

const space REMOTE[] = {SYMMETRIC_GPU, LOCAL_GPU, SYMMETRIC_HOST, EXPOSED_HOST};

constexpr unsigned THREADS = scaled(70, 256);

/* A word for each thread on the next locale, and room for it here. */
struct fetch {
    uint64_t *near;
    const uint64_t *far;
    const uint64_t *expected;
};

struct fetch_setup {
    fetch_setup(space near_kind, space far_kind) : expected(THREADS) {
        harness_describe("%s", name_of({far_kind, NEXT}).c_str());
        const place near = memory.claim({near_kind, PLAIN}, BYTES);
        const place far = memory.claim({far_kind, NEXT}, BYTES);
        memory.start();
        memory.expect_copy(near, far, BYTES);
        memcpy(expected.get(), memory.initial(far), BYTES);
        task = {near.as<uint64_t>(), far.as<uint64_t>(), expected.get()};
    }

    static constexpr size_t BYTES = THREADS * sizeof(uint64_t);
    model memory;
    pinned<uint64_t> expected;
    fetch task;
};

__device__ __noinline__ comm_status_t get_word(const fetch &task, comm_flags_t flags) {
    return comm_copy(task.near + threadIdx.x, task.far + threadIdx.x, 1, flags);
}

/* Each thread finishes the operation of its mirror image, which is mostly in another wave. */
__global__ void swap_handles(verdict *outcome, fetch task) {
    __shared__ comm_status_t handles[THREADS];
    handles[threadIdx.x] = get_word(task, COMM_NONBLOCKING);
    __syncthreads();
    const unsigned other = THREADS - 1 - threadIdx.x;
    const comm_status_t handle = handles[other];
    comm_status_t status = threadIdx.x % 2 ? comm_wait(handle) : comm_test(handle);
    while (status > 0) {
        KERNEL_EXPECT(status, handle, other);
        status = comm_test(handle);
    }
    KERNEL_OK(status);
    KERNEL_EXPECT(task.near[other], task.expected[other], other);
    KERNEL_OK(comm_wait(handle));
    KERNEL_OK(comm_test(handle));
}

__global__ void wait_for_no_handle(verdict *outcome, comm_status_t status) {
    KERNEL_EXPECT(comm_wait(status), status, 0);
    KERNEL_EXPECT(comm_test(status), status, 0);
}

/* Handles are dropped, and the thread that fences makes no call of its own. */
__global__ void fence_for_others(verdict *outcome, fetch task) {
    if (threadIdx.x < THREADS) {
        KERNEL_EXPECT(get_word(task, threadIdx.x % 3 ? COMM_UNORDERED : COMM_NONBLOCKING) >= 0,
                      true, threadIdx.x);
    }
    __syncthreads();
    if (threadIdx.x == THREADS) {
        KERNEL_OK(comm_fence());
        for (unsigned i = THREADS; i-- > 0;) {
            KERNEL_EXPECT(task.near[i], task.expected[i], i);
        }
    }
}

__global__ void get_and_leave(verdict *outcome, fetch task) {
    KERNEL_EXPECT(get_word(task, threadIdx.x % 3 ? COMM_UNORDERED : COMM_NONBLOCKING) >= 0, true,
                  threadIdx.x);
}

__global__ void fence_and_look(verdict *outcome, fetch task) {
    KERNEL_OK(comm_fence());
    KERNEL_EXPECT(task.near[threadIdx.x], task.expected[threadIdx.x], threadIdx.x);
}

/* It makes no further call, and stays until it is told to go. */
__global__ void put_and_linger(verdict *outcome, uint64_t *word, uint64_t *turn) {
    const uint64_t one = 1;
    KERNEL_OK(comm_copy(word, &one, 1, COMM_UNORDERED));
    kernel_tells(turn, 1);
    kernel_awaits(turn, 2);
}

__global__ void scatter_words(verdict *outcome, uint64_t *words, unsigned count) {
    for (unsigned i = thread_in_grid(); i < count; i += gridDim.x * blockDim.x) {
        const uint64_t index = uint64_t{i} * 37 % count;
        KERNEL_OK(comm_copy(words + index, &index, 1, COMM_UNORDERED));
    }
}

START_TEST(any_thread_may_finish_a_handle_and_again) {
    for (const space kind : REMOTE) {
        fetch_setup setup(DEVICE, kind);
        RUN(swap_handles, 1, THREADS, setup.task);
        setup.memory.check();
    }
}
END_TEST

START_TEST(success_and_errors_pass_through_a_wait) {
    RUN(wait_for_no_handle, 1, 1, COMM_OK);
    RUN(wait_for_no_handle, 1, 1, COMM_ERR_BOUNDS);
    REQUIRE_OK(comm_fence());
}
END_TEST

START_TEST(a_kernels_fence_covers_other_threads) {
    for (const space kind : REMOTE) {
        fetch_setup setup(SYMMETRIC_GPU, kind);
        RUN(fence_for_others, 1, THREADS + 1, setup.task);
        setup.memory.check();
    }
}
END_TEST

START_TEST(a_kernels_fence_covers_earlier_kernels) {
    fetch_setup setup(DEVICE, EXPOSED_HOST);
    START(get_and_leave, 1, THREADS, setup.task);
    RUN(fence_and_look, 1, THREADS, setup.task);
    setup.memory.check();
}
END_TEST

START_TEST(the_hosts_fence_covers_kernels_that_have_ended) {
    for (const space kind : REMOTE) {
        fetch_setup setup(PINNED, kind);
        RUN(get_and_leave, 1, THREADS, setup.task);
        REQUIRE_OK(comm_fence());
        EXPECT_BYTES(setup.task.near, setup.task.expected, fetch_setup::BYTES);
        setup.memory.check();
    }
}
END_TEST

/* No locale fences before some put has arrived by itself. */
START_TEST(a_buffered_put_leaves_and_no_fence_waits_for_its_kernel) {
    model memory;
    const place word = memory.claim_zeros({EXPOSED_HOST, NEXT}, sizeof(uint64_t));
    memory.start();
    const pinned<uint64_t> turn(1);
    START(put_and_linger, 1, 1, word.as<uint64_t>(), turn.get());
    system_await(turn.get(), 1);
    system_await(word.plain<uint64_t>(), 1);
    REQUIRE_OK(comm_fence());
    BARRIER();
    ck_assert_int_eq(hipStreamQuery(card.stream), hipErrorNotReady);
    host_tells(turn.get(), 2);
    FINISH();
}
END_TEST

START_TEST(unordered_puts_share_messages) {
    constexpr unsigned COUNT = scaled(2048, 1 << 18);
    std::vector<uint64_t> numbers(COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        numbers[i] = i;
    }
    model memory;
    const place words = memory.claim({EXPOSED_HOST, NEXT}, COUNT * sizeof(uint64_t));
    memory.start();
    memory.expect_value(words, numbers.data(), COUNT * sizeof(uint64_t));
    comm_counters_reset();
    RUN(scatter_words, scaled(2, 64), 64, words.as<uint64_t>(), COUNT);
    REQUIRE_OK(comm_fence());
    const uint64_t messages = comm_counter("network-messages");
    ck_assert_uint_le(messages, COUNT / 16);
    ck_assert_int_eq(messages > 0, comm_num_locales() > 1);
    memory.check();
}
END_TEST

__global__ void meet_in(verdict *outcome, comm_team_t team, uint64_t *own, uint64_t *far,
                        uint64_t round) {
    KERNEL_OK(comm_copy(far + round, &round, 1, COMM_UNORDERED));
    KERNEL_OK(comm_barrier(team));
    uint64_t seen = 0;
    KERNEL_OK(comm_copy(&seen, own + round, 1, COMM_UNCACHED));
    KERNEL_EXPECT(seen, round, 0);
}

/* The barrier on the stream is queued before the kernel's begins, and must not hold it up. */
START_TEST(a_kernels_barrier_works_on_any_team) {
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, comm_here() / 2, -comm_here(), &team));
    const int partner = comm_team_locale(team, comm_team_size(team) - 1 - comm_team_rank(team));
    uint64_t *const words = static_cast<uint64_t *>(job_allocate(3 * sizeof *words, COMM_GPU));
    for (uint64_t round = 1; round <= 2; round++) {
        START(meet_in, 1, 1, team, words, comm_on(words, partner), round);
        REQUIRE_OK(comm_barrier_on_stream(team, card.stream));
        FINISH();
    }
    REQUIRE_OK(comm_team_free(team));
    REQUIRE_OK(comm_free(words));
}
END_TEST

/* It fills the card and stays out of the library until the host gives it the second turn. */
__global__ void compute_then_meet(verdict *outcome, uint64_t *turns, unsigned *arrivals,
                                  uint64_t *met) {
    if (threadIdx.x == 0) {
        const bool is_last = atomicAdd(arrivals, 1U) + 1 == gridDim.x;
        if (is_last) {
            kernel_tells(&turns[0], 1);
        }
        kernel_awaits(&turns[1], 1);
        if (is_last) {
            KERNEL_OK(comm_barrier(COMM_TEAM_ALL));
            KERNEL_OK(comm_atomic_store(met, 1, 0));
        }
        KERNEL_OK(comm_wait_until(met, COMM_EQ, 1));
    }
    __syncthreads();
}

/* The others' operands come only when locale 0's card has no room for a kernel to reduce them. */
START_TEST(a_barrier_on_a_full_card_may_follow_a_pending_reduction) {
    const unsigned threads = scaled(8, 256);
    uint64_t *const words = static_cast<uint64_t *>(job_allocate(3 * sizeof *words, COMM_GPU));
    uint64_t *const flag = static_cast<uint64_t *>(job_allocate(sizeof *flag, COMM_HOST));
    uint64_t sum = 1;
    /* It also finds out that no earlier kernel is still waiting. */
    REQUIRE_OK(comm_copy(words, &sum, 1, 0));
    if (comm_here() == 0) {
        const pinned<uint64_t> turns(2);
        const unsigned blocks = resident_blocks(compute_then_meet, threads);
        const comm_status_t handle =
            comm_all_reduce(COMM_TEAM_ALL, words, words, 1, COMM_SUM, COMM_NONBLOCKING);
        START(compute_then_meet, blocks, threads, turns.get(),
              reinterpret_cast<unsigned *>(words + 1), words + 2);
        system_await(turns.get(), 1);
        for (int locale = 1; locale < comm_num_locales(); locale++) {
            job_signal(flag, locale, 1);
        }
        system_sleep(0.05);
        host_tells(turns.get() + 1, 1);
        FINISH();
        REQUIRE_OK(comm_wait(handle));
        REQUIRE_OK(comm_copy(&sum, words, 1, 0));
    } else {
        system_await(flag, 1);
        REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, &sum, &sum, 1, COMM_SUM, 0));
        BARRIER();
    }
    ck_assert_uint_eq(sum, static_cast<uint64_t>(comm_num_locales()));
    REQUIRE_OK(comm_free(flag));
    REQUIRE_OK(comm_free(words));
}
END_TEST

} // namespace

void suite_fences() {
    harness_run_together(any_thread_may_finish_a_handle_and_again);
    harness_run_together(success_and_errors_pass_through_a_wait);
    harness_run_together(a_kernels_fence_covers_other_threads);
    harness_run_together(a_kernels_fence_covers_earlier_kernels);
    harness_run_together(the_hosts_fence_covers_kernels_that_have_ended);
    harness_run_together(a_buffered_put_leaves_and_no_fence_waits_for_its_kernel);
    harness_run_together(unordered_puts_share_messages);
    harness_run_together(a_kernels_barrier_works_on_any_team);
    harness_run_together(a_barrier_on_a_full_card_may_follow_a_pending_reduction);
}
