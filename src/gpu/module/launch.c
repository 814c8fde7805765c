#include "launch.h"

#include <communication/abi.h>

#include <string.h>

/* AMD cards count a grid's threads in 32 bits. Kernels loop over what lies beyond. */
#define MOST_BLOCKS (UINT64_C(1) << 20)
/* A run's threads come in multiples of this, for their accesses to merge. On an H200, gathering
 * rows of 256 bytes reached 0.93 of a contiguous copy's rate with 4, and 0.89 with 8. */
#define LANES_TOGETHER UINT64_C(4)

/* Enough to fill any card. A helper's blocks go on claiming. */
#define MOST_HELPER_BLOCKS UINT64_C(1024)

static uint64_t divide_up(uint64_t number, uint64_t divisor) {
    return number / divisor + (number % divisor != 0);
}

static hipError_t launch(hipStream_t stream, enum kernel kernel, uint64_t threads, void *argument) {
    const uint64_t blocks = divide_up(threads, KERNEL_BLOCK_THREADS);
    if (blocks == 0) {
        return hipSuccess;
    }
    const dim3 grid = {(uint32_t)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS), 1, 1};
    const dim3 block = {KERNEL_BLOCK_THREADS, 1, 1};
    return hipLaunchKernel(kernel_handle(kernel), grid, block, &argument, 0, stream);
}

hipError_t launch_load_kernels(void) {
    /* Unlike an empty launch, asking leaves nothing in a stream for copies to wait behind. */
    hipError_t error = hipSuccess;
    for (int kernel = 0; kernel < KERNEL_COUNT && error == hipSuccess; kernel++) {
        struct hipFuncAttributes attributes;
        error = hipFuncGetAttributes(&attributes, kernel_handle((enum kernel)kernel));
    }
    return error;
}

hipError_t launch_checks_create(struct launch_checks *checks) {
    checks->last_ticket = 0;
    const hipError_t error = hipMalloc(&checks->verdict, sizeof(uint64_t));
    if (error == hipSuccess) {
        pthread_mutex_init(&checks->lock, NULL);
    }
    return error;
}

hipError_t launch_checks_destroy(struct launch_checks *checks) {
    pthread_mutex_destroy(&checks->lock);
    return hipFree(checks->verdict);
}

hipError_t launch_moves(hipStream_t stream, const struct communication_move *moves, size_t count) {
    struct kernel_moves batch = {(uintptr_t)moves, count};
    return launch(stream, KERNEL_MOVES, count * KERNEL_MOVE_LANES, &batch);
}

hipError_t launch_reduction(hipStream_t stream, const struct gpu_reduction *reduction) {
    struct gpu_reduction argument = *reduction;
    return launch(stream, KERNEL_REDUCTION, divide_up(reduction->bytes, KERNEL_WIDEST_WORD_BYTES),
                  &argument);
}

hipError_t launch_helper(hipStream_t stream, const struct gpu_helper *helper) {
    struct gpu_helper argument = *helper;
    const uint64_t shares = divide_up(helper->job.units, KERNEL_SHARE_UNITS);
    const uint64_t blocks = shares < MOST_HELPER_BLOCKS ? shares : MOST_HELPER_BLOCKS;
    return launch(stream, KERNEL_HELPER, blocks * KERNEL_BLOCK_THREADS, &argument);
}

hipError_t launch_gate(hipStream_t stream, const struct gpu_gate *gate) {
    struct gpu_gate argument = *gate;
    return launch(stream, KERNEL_GATE, KERNEL_BLOCK_THREADS, &argument);
}

static struct kernel_divisor divisor_of(uint64_t value) {
    const struct kernel_divisor divisor = {value, value != 0 ? UINT64_MAX / value : 0};
    return divisor;
}

static struct kernel_side plan_side(const struct gpu_shape *shape,
                                    const struct gpu_shape_side *side) {
    const struct kernel_side planned = {
        .base = side->base,
        .index_stride = side->indexed ? (uint64_t)side->strides[shape->rank - 1] : 0,
    };
    return planned;
}

/* A stride that is never taken counts as 0, so that it cannot narrow the words. */
static uint64_t plan_stride(const struct gpu_shape *shape, const struct gpu_shape_side *side,
                            uint32_t dimension) {
    const bool unused =
        shape->counts[dimension] == 1 || (side->indexed && dimension == shape->rank - 1);
    return unused ? 0 : (uint64_t)side->strides[dimension];
}

static uint32_t widest_word(const struct kernel_shape *plan) {
    uint64_t bits = KERNEL_WIDEST_WORD_BYTES | plan->run_bytes | plan->dst.base | plan->src.base |
                    plan->dst.index_stride | plan->src.index_stride;
    for (uint32_t i = 0; i < plan->rank; i++) {
        bits |= plan->dimensions[i].dst_stride | plan->dimensions[i].src_stride;
    }
    return (uint32_t)(bits & (0 - bits));
}

/* As few as can hold the run in flight, so that many words share the cost of finding it. */
static uint64_t lanes_for(uint64_t run_bytes, uint32_t word_bytes) {
    const uint64_t words = run_bytes / word_bytes;
    const uint64_t lanes =
        divide_up(words, KERNEL_WORDS_IN_FLIGHT * LANES_TOGETHER) * LANES_TOGETHER;
    return lanes < words ? lanes : words;
}

static void plan_shape(struct kernel_shape *plan, const struct gpu_shape *shape) {
    memset(plan, 0, sizeof *plan);
    plan->dst = plan_side(shape, &shape->dst);
    plan->src = plan_side(shape, &shape->src);
    plan->rank = shape->rank;
    for (uint32_t i = 0; i < shape->rank; i++) {
        struct kernel_dimension *const dimension = &plan->dimensions[shape->rank - 1 - i];
        dimension->count = divisor_of(shape->counts[i]);
        dimension->dst_stride = plan_stride(shape, &shape->dst, i);
        dimension->src_stride = plan_stride(shape, &shape->src, i);
    }
    if (shape->dst.indexed || shape->src.indexed) {
        plan->indices = shape->indices;
        plan->index_type = shape->index_type;
    }
    plan->run_bytes = shape->run_bytes;
    plan->word_bytes = widest_word(plan);
    plan->lanes = divisor_of(lanes_for(plan->run_bytes, plan->word_bytes));
    plan->threads = plan->lanes.value * shape->run_count;
}

static hipError_t launch_check(hipStream_t stream, struct launch_checks *checks,
                               const struct gpu_shape *shape, struct kernel_verdict *verdict) {
    /* Left until now, because a fill may be a kernel, which a queue of plain copies must avoid. */
    if (checks->last_ticket == 0) {
        const hipError_t error = hipMemsetAsync(checks->verdict, 0, sizeof(uint64_t), stream);
        if (error != hipSuccess) {
            return error;
        }
    }
    verdict->word = (uintptr_t)checks->verdict;
    verdict->ticket = ++checks->last_ticket;
    struct kernel_check check = {
        .verdict = *verdict,
        .fault = shape->fault,
        .indices = shape->indices,
        .count = shape->index_count,
        .limit = shape->index_limit,
        .index_type = shape->index_type,
    };
    return launch(stream, KERNEL_CHECK, check.count, &check);
}

hipError_t launch_shape(hipStream_t stream, struct launch_checks *checks,
                        const struct gpu_shape *shape) {
    struct kernel_shape plan;
    plan_shape(&plan, shape);
    if (shape->fault == 0) {
        return launch(stream, KERNEL_SHAPE, plan.threads, &plan);
    }

    pthread_mutex_lock(&checks->lock);
    hipError_t error = launch_check(stream, checks, shape, &plan.verdict);
    if (error == hipSuccess) {
        error = launch(stream, KERNEL_SHAPE, plan.threads, &plan);
    }
    pthread_mutex_unlock(&checks->lock);
    return error;
}
