/* The program with the activities of kernels too. */
#include <hip/hip_runtime.h>

#include <communication/device.h>

#include "../gpu/runtime.h"
#include "activity.h"

namespace {

__global__ void get(comm_status_t *result, task work) {
    *result = comm_copy(work.own_on_gpu, work.far, 1024, 0);
}

__global__ void await_word(comm_status_t *result, task work) {
    *result = comm_wait_until(work.silent_on_gpu, COMM_NE, 0);
}

__global__ void barrier(comm_status_t *result, task) {
    *result = comm_barrier(COMM_TEAM_ALL);
}

/* A kernel's thread gets only the status, and the message is printed for it. */
template <void Kernel(comm_status_t *, task)>
comm_status_t launch(const task *work) {
    auto *const result = reinterpret_cast<comm_status_t *>(work->own_on_gpu + BULK_WORDS - 1);
    hipLaunchKernelGGL(Kernel, dim3(1), dim3(1), 0, static_cast<hipStream_t>(work->stream), result,
                       *work);
    test_gpu_stream_wait(work->stream);
    comm_status_t status = COMM_OK;
    test_gpu_copy(&status, result, sizeof status);
    return status;
}

const activity KERNEL_ACTIVITIES[] = {
    {"kernel-get", launch<get>, TRAIT_GPU | TRAIT_KERNEL},
    {"kernel-wait", launch<await_word>, TRAIT_GPU | TRAIT_KERNEL | TRAIT_INDIRECT},
    {"kernel-barrier", launch<barrier>, TRAIT_GPU | TRAIT_KERNEL | TRAIT_INDIRECT},
    {nullptr, nullptr, 0},
};

} // namespace

int main(int argc, char **argv) {
    return scenario_main(argc, argv, KERNEL_ACTIVITIES);
}
