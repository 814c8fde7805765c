#include "streams.h"

#include "launch.h"
#include "visit.h"

#include <stdint.h>

static hipError_t enter_stream(struct visit *visit, hipStream_t handle) {
    visit->switched = false;
    /* The null, legacy and per-thread streams are those of the current device. */
    if ((uintptr_t)handle <= (uintptr_t)hipStreamPerThread) {
        int device = 0;
        const hipError_t error = platform_current_device(&device);
        return error == hipSuccess ? enter_device(visit, device) : error;
    }
    platform_context context;
    const hipError_t error = platform_stream_context(handle, &context);
    return error == hipSuccess ? enter_context(visit, context) : error;
}

int stream_describe(void *handle, struct gpu_stream *stream) {
    hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
    struct visit visit;
    hipError_t error = enter_stream(&visit, (hipStream_t)handle);
    if (error == hipSuccess) {
        error = hipStreamIsCapturing((hipStream_t)handle, &capture);
    }
    stream->handle = handle;
    stream->device = -1;
    stream->per_thread = (hipStream_t)handle == hipStreamPerThread;
    /* The null stream gives this error while a stream that takes turns with it is captured. */
    stream->capturing =
        capture != hipStreamCaptureStatusNone || error == hipErrorStreamCaptureImplicit;
    if (error == hipSuccess && !stream->capturing) {
        error = platform_current_device(&stream->device);
    }
    const int result = leave(&visit, error);
    return stream->capturing ? 0 : result;
}

int stream_copy(const struct gpu_stream *stream, void *dst, const void *src, size_t bytes) {
    struct visit visit;
    hipError_t error = enter_device(&visit, stream->device);
    if (error == hipSuccess) {
        error = hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, (hipStream_t)stream->handle);
    }
    return leave(&visit, error);
}

int stream_shape(const struct gpu_stream *stream, const struct gpu_shape *shape) {
    struct visit visit;
    hipError_t error = enter_device(&visit, stream->device);
    if (error == hipSuccess) {
        error = launch_shape((hipStream_t)stream->handle, NULL, shape);
    }
    return leave(&visit, error);
}

int stream_gate(const struct gpu_stream *stream, const struct gpu_gate *gate) {
    struct visit visit;
    hipError_t error = enter_device(&visit, stream->device);
    if (error == hipSuccess) {
        error = launch_gate((hipStream_t)stream->handle, gate);
    }
    return leave(&visit, error);
}
