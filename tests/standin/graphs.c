/* Enough of graph capture to tell that it is going on. One stream is captured at a time, and no
 * graph is made. */
#include "standin.h"

#include <stdatomic.h>

static _Atomic(hipStream_t) captured;

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    STANDIN_ENTER();
    (void)mode;
    hipStream_t none = NULL;
    const bool begun = stream != NULL && atomic_compare_exchange_strong(&captured, &none, stream);
    return standin_result(begun ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph) {
    STANDIN_ENTER();
    *pGraph = NULL;
    const bool ended = stream != NULL && atomic_compare_exchange_strong(&captured, &stream, NULL);
    return standin_result(ended ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus) {
    STANDIN_ENTER();
    *pCaptureStatus = stream != NULL && atomic_load(&captured) == stream
                          ? hipStreamCaptureStatusActive
                          : hipStreamCaptureStatusNone;
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    STANDIN_ENTER();
    (void)graph;
    return standin_result(hipErrorInvalidValue);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
    static _Thread_local hipStreamCaptureMode own = hipStreamCaptureModeGlobal;
    STANDIN_ENTER();
    const hipStreamCaptureMode before = own;
    own = *mode;
    *mode = before;
    return hipSuccess;
}
