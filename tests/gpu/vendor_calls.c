/* A program's own calls to its runtime, built once for HIP and once for CUDA. */
#include "vendor_calls.h"

#include "../../src/gpu/module/vendor.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef CM_GPU_CUDA
#define hipGraph_t cudaGraph_t
#define hipGraphDestroy cudaGraphDestroy
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCaptureModeGlobal cudaStreamCaptureModeGlobal
#define hipStreamEndCapture cudaStreamEndCapture
#endif

#define MUST(call) must((call), #call)

/* For the calling thread's current device, and made on first use. */
static _Thread_local hipStream_t kept_stream;

static void must(hipError_t error, const char *call) {
    if (error != hipSuccess) {
        (void)fprintf(stderr, "test GPU runtime: %s: %s\n", call, hipGetErrorString(error));
        abort();
    }
}

static int count(void) {
    int devices = 0;
    return hipGetDeviceCount(&devices) == hipSuccess ? devices : 0;
}

static void describe(char *text, size_t text_bytes) {
    hipDeviceProp_t properties;
    MUST(hipGetDeviceProperties(&properties, 0));
    (void)snprintf(text, text_bytes, "%s: %s", VENDOR_NAME, properties.name);
}

static void select_device(int device) {
    if (kept_stream != NULL) {
        MUST(hipStreamDestroy(kept_stream));
        kept_stream = NULL;
    }
    MUST(hipSetDevice(device));
}

static void *allocate(size_t bytes) {
    void *address = NULL;
    MUST(hipMalloc(&address, bytes));
    return address;
}

static void release(void *address) {
    MUST(hipFree(address));
}

static void *allocate_pinned(size_t bytes) {
    void *address = NULL;
    MUST(hipHostMalloc(&address, bytes, hipHostMallocDefault));
    return address;
}

static void release_pinned(void *address) {
    MUST(hipHostFree(address));
}

static void copy(void *dst, const void *src, size_t bytes) {
    MUST(hipMemcpy(dst, src, bytes, hipMemcpyDefault));
    /* hipMemcpy may return before a copy into device memory has finished. */
    MUST(hipStreamSynchronize(NULL));
}

static void copy_async_wait(void *dst, const void *src, size_t bytes) {
    if (kept_stream == NULL) {
        MUST(hipStreamCreateWithFlags(&kept_stream, hipStreamNonBlocking));
    }
    MUST(hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, kept_stream));
    MUST(hipStreamSynchronize(kept_stream));
}

static void *stream_create(void) {
    hipStream_t stream = NULL;
    MUST(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void stream_destroy(void *stream) {
    MUST(hipStreamDestroy(stream));
}

static void stream_copy(void *stream, void *dst, const void *src, size_t bytes) {
    MUST(hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, stream));
}

static bool stream_is_idle(void *stream) {
    const hipError_t error = hipStreamQuery(stream);
    if (error == hipErrorNotReady) {
        (void)hipGetLastError();
        return false;
    }
    must(error, "hipStreamQuery");
    return true;
}

static void stream_wait(void *stream) {
    MUST(hipStreamSynchronize(stream));
}

static void stream_capture(void *stream, bool begin) {
    hipGraph_t graph = NULL;
    MUST(begin ? hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal)
               : hipStreamEndCapture(stream, &graph));
    if (graph != NULL) {
        MUST(hipGraphDestroy(graph));
    }
}

VENDOR_EXPORT const struct vendor_calls test_gpu_vendor_calls = {
    .count = count,
    .describe = describe,
    .select = select_device,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .copy = copy,
    .copy_async_wait = copy_async_wait,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_copy = stream_copy,
    .stream_is_idle = stream_is_idle,
    .stream_wait = stream_wait,
    .stream_capture = stream_capture,
};
