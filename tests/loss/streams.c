/* Activities on GPU memory and on streams. */
#include "activity.h"

#include "../gpu/runtime.h"

static comm_status_t see_through(const struct task *task, comm_status_t queued) {
    test_gpu_stream_wait(task->stream);
    const comm_status_t fenced = comm_fence();
    return queued != COMM_OK ? queued : fenced;
}

static comm_status_t gpu_get(const struct task *task) {
    return comm_copy(task->own_on_gpu, task->far, BULK_WORDS, 0);
}

static comm_status_t stream_get(const struct task *task) {
    return see_through(
        task, comm_copy_on_stream(task->own_on_gpu, task->far, BULK_WORDS, 0, task->stream));
}

static comm_status_t stream_wait(const struct task *task) {
    return see_through(task,
                       comm_wait_until_on_stream(task->silent_on_gpu, COMM_NE, 0, task->stream));
}

static comm_status_t stream_barrier(const struct task *task) {
    return see_through(task, comm_barrier_on_stream(COMM_TEAM_ALL, task->stream));
}

const struct activity stream_activities[] = {
    {"gpu-get", gpu_get, TRAIT_GPU},
    {"stream-get", stream_get, TRAIT_GPU},
    {"stream-wait", stream_wait, TRAIT_GPU | TRAIT_INDIRECT},
    {"stream-barrier", stream_barrier, TRAIT_GPU | TRAIT_INDIRECT},
    {NULL, NULL, 0},
};
