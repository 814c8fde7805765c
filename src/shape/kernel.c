#include "shape/kernel.h"

#include "completion/progress.h"
#include "gpu/runtime.h"

_Static_assert(SHAPE_RANK <= GPU_SHAPE_RANK, "a GPU takes every shape");

static struct gpu_shape_side describe_side(const struct shape *shape, enum side side) {
    struct gpu_shape_side described = {.base = shape->origins[side],
                                       .indexed = shape_is_indexed(shape, side)};
    memcpy(described.strides, shape->strides[side], shape->rank * sizeof *described.strides);
    return described;
}

static int enqueue(const struct kernel *kernel) {
    const struct shape *const shape = &kernel->shape;
    if (shape->rank == 0) {
        return cm_gpu()->queue_copy(kernel->queue.item, (void *)(uintptr_t)shape->origins[SIDE_DST],
                                    (void *)(uintptr_t)shape->origins[SIDE_SRC], shape->run_bytes);
    }
    struct gpu_shape described = {
        .dst = describe_side(shape, SIDE_DST),
        .src = describe_side(shape, SIDE_SRC),
        .rank = (uint32_t)shape->rank,
        .run_bytes = shape->run_bytes,
        .run_count = kernel->check_only ? 0 : cm_shape_bytes(shape) / shape->run_bytes,
        .axis = (uint32_t)shape->rank - 1,
        .index_type = shape->index_type,
        .indices = (uintptr_t)kernel->indices,
        .fault = (uintptr_t)kernel->fault,
        .index_count = shape_index_count(shape),
        .index_limit = shape->index_limit,
    };
    memcpy(described.counts, shape->counts, shape->rank * sizeof *described.counts);
    return cm_gpu()->queue_shape(kernel->queue.item, &described);
}

static void end(struct kernel *kernel, int error) {
    cm_claim_release(&kernel->queue);
    cm_operation_fail(kernel->operation, cm_gpu_status(error, "copy a shape"));
    cm_engine_schedule(kernel->then);
}

static void poll_queue(struct task *step) {
    struct kernel *const kernel = CONTAINER_OF(step, struct kernel, step);
    bool idle = false;
    const int error = cm_gpu()->queue_poll(kernel->queue.item, &idle);
    if (error == 0 && !idle) {
        cm_engine_poll(step);
    } else {
        end(kernel, error);
    }
}

static void launch(struct task *step) {
    struct kernel *const kernel = CONTAINER_OF(step, struct kernel, step);
    /* The runtime's own wait notices the end sooner than polling does. */
    if (kernel->alone && cm_operation_is_awaited_here(kernel->operation)) {
        cm_engine_unlock();
        cm_progress_hand_back();
        int error = enqueue(kernel);
        if (error == 0) {
            error = cm_gpu()->queue_wait(kernel->queue.item);
        }
        cm_engine_lock();
        end(kernel, error);
        return;
    }
    const int error = enqueue(kernel);
    if (error != 0) {
        end(kernel, error);
    } else {
        step->run = poll_queue;
        cm_engine_poll(step);
    }
}

void cm_kernel_start(struct kernel *kernel) {
    cm_shape_simplify(&kernel->shape);
    if (kernel->fault != NULL) {
        *kernel->fault = NO_FAULT;
    }
    kernel->step.run = launch;
    kernel->queue = (struct claim){.then = &kernel->step};
    if (cm_claim_queue(&kernel->queue, kernel->device)) {
        launch(&kernel->step);
    }
}
