/* Making a device current for one entry, and leaving the thread as the program had it. */
#ifndef CM_GPU_MODULE_VISIT_H
#define CM_GPU_MODULE_VISIT_H

#include "platform.h"

/* What leave() needs to give the thread its own device back. */
struct visit {
    platform_context previous;
    bool switched;
};

/* Keeps an error of ours from the program's hipGetLastError. Not every failure is recorded there,
 * so a different error is the program's and stays. */
static inline int settle(hipError_t error) {
    if (error != hipSuccess && hipPeekAtLastError() == error) {
        (void)hipGetLastError();
    }
    return (int)error;
}

static inline hipError_t enter_device(struct visit *visit, int device) {
    visit->switched = false;
    hipError_t error = platform_get_context(&visit->previous);
    if (error == hipSuccess) {
        error = hipSetDevice(device);
        visit->switched = error == hipSuccess;
    }
    return error;
}

static inline hipError_t enter_context(struct visit *visit, platform_context context) {
    visit->switched = false;
    hipError_t error = platform_get_context(&visit->previous);
    if (error == hipSuccess && visit->previous != context) {
        error = platform_set_context(context);
        visit->switched = error == hipSuccess;
    }
    return error;
}

/* Follows either way in, even a failed one. The result is that of the work, which has happened
 * whether or not the way back succeeds. */
static inline int leave(const struct visit *visit, hipError_t error) {
    const int result = settle(error);
    if (visit->switched) {
        (void)settle(platform_set_context(visit->previous));
    }
    return result;
}

#endif
