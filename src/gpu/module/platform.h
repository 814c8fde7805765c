/* The operations in which HIP's versions and CUDA differ by more than a name. */
#ifndef CM_GPU_MODULE_PLATFORM_H
#define CM_GPU_MODULE_PLATFORM_H

#include "vendor.h"

#include <stdbool.h>
#include <stddef.h>

/* What makes a device current in a thread. A CUDA thread may have none, and its runtime would then
 * create one on device 0 at the first call, so saving a device's number is not enough there. */
#ifdef CM_GPU_CUDA
typedef struct CUctx_st *platform_context;
#define PLATFORM_POLL_NEEDS_CONTEXT true
#else
typedef int platform_context;
#define PLATFORM_POLL_NEEDS_CONTEXT false
#endif

enum platform_memory {
    PLATFORM_UNKNOWN,
    PLATFORM_PINNED,
    PLATFORM_DEVICE,
    PLATFORM_MANAGED,
};

struct platform_pointer {
    enum platform_memory memory;
    int device;
};

/* None of these five creates a context. */
hipError_t platform_get_context(platform_context *context);
hipError_t platform_set_context(platform_context context);
hipError_t platform_current_device(int *device);
/* For a stream that was created, rather than one that every device has. */
hipError_t platform_stream_context(hipStream_t stream, platform_context *context);
/* An unknown address gives PLATFORM_UNKNOWN, with or without hipErrorInvalidValue. */
hipError_t platform_describe(const void *address, struct platform_pointer *pointer);

/* These work on the current device. */
hipError_t platform_allocate(size_t bytes, void **address);
hipError_t platform_find_allocation(const void *address, void **base, size_t *bytes);
hipError_t platform_load_module_of(void *function);

#endif
