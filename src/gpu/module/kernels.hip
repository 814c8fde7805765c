/* The kernels, for hipcc and nvcc. Each is correct with any number of blocks. */
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include "kernels.h"
#include "steps.h"

#define KERNEL extern "C" __global__ __launch_bounds__(KERNEL_BLOCK_THREADS)

KERNEL_INLINE uint64_t thread_number() {
    return uint64_t{blockIdx.x} * KERNEL_BLOCK_THREADS + threadIdx.x;
}

KERNEL_INLINE uint64_t thread_count() {
    return uint64_t{gridDim.x} * KERNEL_BLOCK_THREADS;
}

KERNEL void communication_kernel_moves(const kernel_moves batch) {
    constexpr uint32_t words_per_move = sizeof(gpu_move) / sizeof(uint64_t);
    static_assert(words_per_move <= KERNEL_MOVE_LANES, "a thread fetches at most one word");

    /* The block fetches its moves together, since each separate load would cross the bus. */
    __shared__ union {
        gpu_move moves[KERNEL_MOVES_PER_BLOCK];
        uint64_t words[KERNEL_MOVES_PER_BLOCK * words_per_move];
    } fetched;
    const uint32_t thread = threadIdx.x;
    for (uint64_t first = uint64_t{blockIdx.x} * KERNEL_MOVES_PER_BLOCK; first < batch.count;
         first += uint64_t{gridDim.x} * KERNEL_MOVES_PER_BLOCK) {
        const uint64_t left = batch.count - first;
        const uint64_t count = left < KERNEL_MOVES_PER_BLOCK ? left : KERNEL_MOVES_PER_BLOCK;
        if (thread < count * words_per_move) {
            fetched.words[thread] =
                ((const uint64_t *)batch.moves)[first * words_per_move + thread];
        }
        __syncthreads();
        if (thread / KERNEL_MOVE_LANES < count) {
            step_move(&fetched.moves[thread / KERNEL_MOVE_LANES], thread % KERNEL_MOVE_LANES);
        }
        __syncthreads();
    }
}

KERNEL void communication_kernel_check(const kernel_check check) {
    uint64_t position = thread_number();
    while (position < check.count && step_check(&check, position)) {
        position += thread_count();
    }
}

KERNEL void communication_kernel_shape(const kernel_shape shape) {
    if (is_refused(&shape.verdict)) {
        return;
    }
    for (uint64_t thread = thread_number(); thread < shape.threads; thread += thread_count()) {
        step_shape(&shape, thread);
    }
}

const void *kernel_handle(enum kernel kernel) {
    return kernel == KERNEL_MOVES   ? (const void *)communication_kernel_moves
           : kernel == KERNEL_CHECK ? (const void *)communication_kernel_check
                                    : (const void *)communication_kernel_shape;
}
