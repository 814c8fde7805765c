#include "shape/kernel.h"

#include "gpu/devices.h"
#include "shape/indices.h"

_Static_assert(SHAPE_RANK <= GPU_SHAPE_RANK, "a GPU takes every shape");

static struct gpu_shape_side describe_side(const struct shape *shape, enum side side) {
    struct gpu_shape_side described = {.base = shape->origins[side],
                                       .indexed = shape_is_indexed(shape, side)};
    memcpy(described.strides, shape->strides[side], shape->rank * sizeof *described.strides);
    return described;
}

struct gpu_shape cm_kernel_describe(const struct shape *shape) {
    struct gpu_shape described = {
        .dst = describe_side(shape, SIDE_DST),
        .src = describe_side(shape, SIDE_SRC),
        .rank = (uint32_t)shape->rank,
        .run_bytes = shape->run_bytes,
        .run_count = cm_shape_bytes(shape) / shape->run_bytes,
        .index_type = shape->index_type,
        .index_count = shape_index_count(shape),
        .index_limit = shape->index_limit,
    };
    memcpy(described.counts, shape->counts, shape->rank * sizeof *described.counts);
    return described;
}

static int enqueue(const struct work *work, struct gpu_queue *queue) {
    const struct kernel *const kernel = CONTAINER_OF(work, struct kernel, work);
    const struct shape *const shape = &kernel->shape;
    if (shape->rank == 0) {
        return cm_gpu()->queue_copy(queue, (void *)(uintptr_t)shape->origins[SIDE_DST],
                                    (void *)(uintptr_t)shape->origins[SIDE_SRC], shape->run_bytes);
    }
    struct gpu_shape described = cm_kernel_describe(shape);
    described.run_count = kernel->check_only ? 0 : described.run_count;
    described.indices = (uintptr_t)kernel->indices;
    described.fault = (uintptr_t)kernel->fault;
    return cm_gpu()->queue_shape(queue, &described);
}

static uint64_t run_start(const struct kernel *kernel, enum side side) {
    const struct shape *const shape = &kernel->shape;
    uint64_t address = shape->origins[side];
    for (size_t i = 0; i < shape->rank; i++) {
        const uint64_t position =
            i + 1 == shape->rank && shape_is_indexed(shape, side)
                ? index_at(kernel->indices, shape_index_width(shape), kernel->position[i])
                : kernel->position[i];
        address += position * (uint64_t)shape->strides[side][i];
    }
    return address;
}

/* False after the last run. */
static bool next_run(struct kernel *kernel) {
    kernel->run_skip = 0;
    for (size_t i = kernel->shape.rank; i-- > 0;) {
        if (++kernel->position[i] < kernel->shape.counts[i]) {
            return true;
        }
        kernel->position[i] = 0;
    }
    return false;
}

/* Long runs are a span each. The others become moves, none longer than a unit of a span. */
static bool describe(struct work *work, struct communication_job *job) {
    struct kernel *const kernel = CONTAINER_OF(work, struct kernel, work);
    const uint64_t run_bytes = kernel->shape.run_bytes;
    if (kernel->shape.rank == 0 || run_bytes >= MAILBOX_MOVES * COMM_DETAIL_SPAN_UNIT_BYTES) {
        job->dst = run_start(kernel, SIDE_DST);
        job->src = run_start(kernel, SIDE_SRC);
        job->bytes = run_bytes;
        return next_run(kernel);
    }
    struct communication_move *const moves = cm_gpu_moves(work->device);
    job->moves = (uintptr_t)moves;
    bool more = true;
    while (more && job->units < MAILBOX_MOVES) {
        const uint64_t bytes = smaller(run_bytes - kernel->run_skip, COMM_DETAIL_SPAN_UNIT_BYTES);
        moves[job->units++] =
            (struct communication_move){.dst = run_start(kernel, SIDE_DST) + kernel->run_skip,
                                        .src = run_start(kernel, SIDE_SRC) + kernel->run_skip,
                                        .bytes = (uint32_t)bytes,
                                        .operation = COMM_DETAIL_MOVE_COPY};
        kernel->run_skip += bytes;
        more = kernel->run_skip < run_bytes || next_run(kernel);
    }
    return more;
}

void cm_kernel_start(struct kernel *kernel) {
    static const struct work_kind kind = {"copy a shape", enqueue, describe};
    cm_shape_simplify(&kernel->shape);
    if (kernel->fault != NULL) {
        *kernel->fault = NO_FAULT;
    }
    kernel->work = (struct work){.kind = &kind,
                                 .way = kernel->fault != NULL ? WAY_QUEUE : WAY_SHAPE,
                                 .device = kernel->device,
                                 .alone = kernel->alone,
                                 .operation = kernel->operation,
                                 .then = kernel->then};
    cm_work_start(&kernel->work);
}
