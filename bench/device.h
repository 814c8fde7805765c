/* What a kernel workload may ask of a library, as backend.h has it for the host. Each device_*.h
 * defines, for the host:
 *
 *   device_rank, device_size
 *   device_attach()                     kernels on the current GPU may call the library from now on
 *   device_allocate(bytes), device_free collective; symmetric GPU memory
 *   device_complete()                   all that finished kernels started has arrived
 *   device_address(symmetric, peer)     what device_copy_word takes as its destination
 *   device_route(symmetric, peer, src)  the route that copies take, or NULL if it cannot be asked
 *
 * and for kernels, where each library finds the peer's address anew in every call:
 *
 *   device_put_block(symmetric, src, bytes, peer)   by the whole block
 *   device_put_unordered(symmetric, value, peer)    may stay pending
 *   device_put_fenced(symmetric, value, peer)       a put, then a fence or quiet
 *   device_copy_word(dst, src)
 *
 * A copy's status is not looked at: workloads verify the data instead. */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include <hip/hip_runtime.h>

extern "C" {
#include "harness.h"
}

#define DEVICE_INLINE static __device__ __forceinline__

static inline void gpu_require(hipError_t error) {
    if (error != hipSuccess) {
        harness_fail("the GPU runtime", hipGetErrorString(error));
    }
}

#if defined(BENCH_NVSHMEM)
#include "device_nvshmem.h"
#else
#include "device_communication.h"
#endif

#endif
