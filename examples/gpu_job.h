/* How the examples with kernels start, and what they do about a failure. */
#ifndef EXAMPLES_GPU_JOB_H
#define EXAMPLES_GPU_JOB_H

#include <communication/device.h>
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

inline void require(hipError_t error) {
    if (error != hipSuccess) {
        fprintf(stderr, "locale %d: %s\n", comm_here(), hipGetErrorString(error));
        comm_abort(1);
    }
}

/* The library has already said what went wrong. */
inline void require(comm_status_t status) {
    if (status != COMM_OK) {
        comm_abort(1);
    }
}

/* The locales of a node take its GPUs in turn. Returns this locale's. */
inline int start_job() {
    if (comm_init() != COMM_OK) {
        exit(1);
    }
    int gpus = 0;
    require(hipGetDeviceCount(&gpus));
    const int gpu = comm_team_rank(COMM_TEAM_NODE) % gpus;
    require(hipSetDevice(gpu));
    return gpu;
}

/* Collective and zeroed. From now on, kernels on this GPU can call the library. */
template <class T>
T *symmetric_on_gpu(size_t count) {
    void *const memory = comm_alloc(count, sizeof(T), COMM_GPU);
    if (!memory) {
        comm_abort(1);
    }
    return static_cast<T *>(memory);
}

/* The fence reports the first call that failed in the kernels, so they need not check each. */
inline void finish_kernels() {
    require(hipGetLastError());
    require(hipDeviceSynchronize());
    require(comm_fence());
}

#endif
