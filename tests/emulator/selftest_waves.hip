/* Which lanes run together. */
#include "selftest.h"

namespace {

template <class Condition>
uint64_t lanes_where(Condition holds) {
    uint64_t some = 0;
    for (uint32_t lane = 0; lane < static_cast<uint32_t>(warpSize); lane++) {
        some |= holds(lane) ? uint64_t{1} << lane : 0;
    }
    return some;
}

__device__ uint64_t whole_wave() {
    return lanes_where([](uint32_t) { return true; });
}

__device__ uint64_t active_in_callee() {
    return machine::active();
}

__global__ void branch(uint64_t *done) {
    const uint32_t own = machine::lane();
    const uint64_t alike = lanes_where([own](uint32_t lane) { return lane % 3 == own % 3; });
    /* The callee lies before this function, and is shared by all three branches. */
    if (own % 3 == 0) {
        EXPECT(active_in_callee() == alike);
        EXPECT(atomicOr(done + 1, 1) < 2);
    } else if (own % 3 == 1) {
        EXPECT(active_in_callee() == alike);
        EXPECT(atomicOr(done + 1, 2) != 0);
    } else {
        EXPECT(__ballot(own < 8) == (alike & 0xff));
    }
    EXPECT(machine::active() == whole_wave());
    atomicAdd(done, 1);
}

void branches_part_and_meet() {
    const pinned done(2);
    run(branch, 1, wave_width(), done);
    EXPECT(done[0] == wave_width());
}

__global__ void loop(uint64_t *done) {
    const uint32_t own = machine::lane();
    for (uint32_t turn = 0; turn < own % 5; turn++) {
        EXPECT(machine::active() == lanes_where([turn](uint32_t lane) { return turn < lane % 5; }));
        if ((own + turn) % 2 == 0) {
            continue;
        }
        EXPECT(active_in_callee() == lanes_where([turn](uint32_t lane) {
                   return turn < lane % 5 && (lane + turn) % 2 != 0;
               }));
    }
    EXPECT(machine::active() == whole_wave());
    /* Each branch of this loop jumps straight back to its head. */
    uint32_t turn = 0;
    for (;;) {
        const uint64_t together = machine::active();
        EXPECT(together == whole_wave());
        if (++turn == 4) {
            break;
        }
        if (own % 2 == 0) {
            atomicAdd(done + 1, 1);
        } else {
            atomicAdd(done + 1, 2);
        }
    }
    atomicAdd(done, 1);
}

void loops_meet_at_each_turn() {
    const pinned done(2);
    run(loop, 1, wave_width(), done);
    EXPECT(done[0] == wave_width() && done[1] == wave_width() / 2 * 9);
}

__global__ void lock_in_turn(uint64_t *words) {
    for (bool done = false; !done;) {
        if (atomicCAS(words, 0, 1) == 0) {
            __threadfence();
            words[1]++;
            __threadfence();
            atomicExch(words, 0);
            done = true;
        }
    }
}

void a_lock_released_within_its_loop_works() {
    const pinned words(2);
    run(lock_in_turn, 2, 70, words);
    EXPECT(words[1] == 140);
}

__global__ void exchange_values(uint64_t *sums) {
    const uint32_t own = machine::lane();
    const uint64_t among = machine::active();
    EXPECT(machine::shuffle(among, own * 10, own ^ 1) == (own ^ 1) * 10);
    EXPECT(__shfl(own, 3, 8) == own / 8 * 8 + 3);
    EXPECT(__shfl_up(own, 1) == (own == 0 ? 0 : own - 1));
    EXPECT(machine::any_waiting(among, own == 5) && !machine::any_waiting(among, false));
    double sum = own;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor(sum, distance);
    }
    sums[threadIdx.x] = static_cast<uint64_t>(sum);
}

void shuffles_reach_their_lanes() {
    const pinned sums(128);
    run(exchange_values, 1, 128, sums);
    for (size_t i = 0; i < 128; i++) {
        EXPECT(sums[i] == wave_width() * (wave_width() - 1) / 2);
    }
}

__global__ void count_in_three_dimensions(uint64_t *seen) {
    const uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    EXPECT(thread == machine::thread_in_block() && machine::block_threads() == 105);
    EXPECT(machine::lane() == thread % machine::wave_width());
    const uint32_t first = thread - machine::lane();
    EXPECT(machine::active() == lanes_where([first](uint32_t lane) { return first + lane < 105; }));
    atomicAdd(&seen[machine::block_in_grid() * 105 + thread], 1);
}

void partial_waves_in_three_dimensions() {
    const pinned seen(24 * 105);
    run(count_in_three_dimensions, dim3(2, 3, 4), dim3(7, 5, 3), seen);
    for (size_t i = 0; i < 24 * 105; i++) {
        EXPECT(seen[i] == 1);
    }
}

__global__ void rotate(uint64_t *results) {
    __shared__ uint64_t cells[200];
    HIP_DYNAMIC_SHARED(uint64_t, more)
    uint64_t value = blockIdx.x * 1000 + threadIdx.x;
    EXPECT(machine::is_shared(&cells[199]) && machine::is_shared(more) &&
           !machine::is_private(cells));
    EXPECT(machine::is_private(&value) && !machine::is_shared(&value));
    EXPECT(!machine::is_private(results) && !machine::is_shared(results));
    if (threadIdx.x >= 200) {
        return;
    }
    for (int turn = 0; turn < 3; turn++) {
        cells[threadIdx.x] = value;
        __syncthreads();
        value = cells[(threadIdx.x + 70) % 200];
        EXPECT(__syncthreads_count(threadIdx.x % 2 == 0) == 100);
    }
    results[blockIdx.x * 200 + threadIdx.x] = value;
}

void barriers_order_shared_memory() {
    const pinned results(9 * 200);
    hipLaunchKernelGGL(rotate, 9, 256, 8, nullptr, results);
    CALL(hipDeviceSynchronize());
    for (size_t i = 0; i < 9 * 200; i++) {
        EXPECT(results[i] == i / 200 * 1000 + (i + 210) % 200);
    }
}

__global__ void read_twice(uint64_t *words) {
    const uint64_t first = machine::load_stale(words).low;
    machine::store<scope::system>(words, first + 1);
    machine::fence<scope::system>();
    words[2] = machine::load_stale(words).low;
    words[3] = machine::load_pair<scope::system>(words).low;
}

void a_stale_load_is_as_old_as_its_kernel() {
    const pinned words(4);
    for (uint64_t turn = 0; turn < 3; turn++) {
        run(read_twice, 1, 1, words);
        EXPECT(words[2] == turn && words[3] == turn + 1);
    }
}

} // namespace

std::vector<test> wave_tests() {
    return {NAMED(branches_part_and_meet),
            NAMED(loops_meet_at_each_turn),
            NAMED(a_lock_released_within_its_loop_works),
            NAMED(shuffles_reach_their_lanes),
            NAMED(partial_waves_in_three_dimensions),
            NAMED(barriers_order_shared_memory),
            NAMED(a_stale_load_is_as_old_as_its_kernel)};
}
