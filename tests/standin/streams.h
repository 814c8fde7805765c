/* Streams, and doing their work late. A null hipStream_t is the current device's null stream. */
#ifndef CM_TESTS_STANDIN_STREAMS_H
#define CM_TESTS_STANDIN_STREAMS_H

#include "kernels.h"
#include "standin.h"

/* A copy, or with no `src` a fill, on addresses that the host can reach. Or a kernel. */
struct work {
    char *dst;
    const char *src;
    int value;
    size_t bytes;
    bool fails;
    /* It writes zeros to device memory. */
    bool clears_device;
    const struct cpu_kernel *kernel;
    union kernel_argument argument;
};

/* The library alone asks for a priority, and its streams are held to what it promises. */
bool stream_is_the_librarys(hipStream_t stream);
int stream_device(hipStream_t stream);
/* Aborts unless its device is current, since an older runtime would move work to a null stream. */
void stream_require_own_device(hipStream_t stream);

void stream_submit(hipStream_t stream, const struct work *work);
/* Waits for the stream, then does the work in the calling thread. */
void stream_perform(hipStream_t stream, const struct work *work);

/* Waits for all that was submitted before the call, as a real runtime does when it frees. */
void streams_finish_all(void);

#endif
