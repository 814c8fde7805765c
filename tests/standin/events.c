/* Events. Each is a place in a stream, and the time at which the stream got there. */
#include "standin.h"
#include "streams.h"

#include <stdlib.h>

struct ihipEvent_t {
    struct stream_place place;
    struct stream_stamp *stamp;
};

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    STANDIN_ENTER();
    (void)flags;
    *event = calloc(1, sizeof **event);
    return standin_result(*event != NULL ? hipSuccess : hipErrorOutOfMemory);
}

hipError_t hipEventCreate(hipEvent_t *event) {
    return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event) {
    STANDIN_ENTER();
    stream_drop_stamp(event->stamp);
    free(event);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    STANDIN_ENTER();
    stream_drop_stamp(event->stamp);
    event->stamp = calloc(1, sizeof *event->stamp);
    if (event->stamp == NULL) {
        return standin_result(hipErrorOutOfMemory);
    }
    event->stamp->holders = 2;
    event->place = stream_submit(stream, &(struct work){.stamp = event->stamp});
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    STANDIN_ENTER();
    return standin_result(stream_has_passed(event->place) ? hipSuccess : hipErrorNotReady);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    STANDIN_ENTER();
    stream_await(event->place);
    return hipSuccess;
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
    STANDIN_ENTER();
    if (start->stamp == NULL || stop->stamp == NULL) {
        return standin_result(hipErrorInvalidHandle);
    }
    if (!stream_has_passed(start->place) || !stream_has_passed(stop->place)) {
        return standin_result(hipErrorNotReady);
    }
    *ms = (float)(int64_t)(stop->stamp->time_ns - start->stamp->time_ns) / 1e6F;
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags) {
    STANDIN_ENTER();
    if (flags != 0) {
        return standin_result(hipErrorInvalidValue);
    }
    stream_submit(stream, &(struct work){.after = event->place});
    return hipSuccess;
}
