/* What a stream is given to do. */
#ifndef CM_TESTS_STANDIN_WORK_H
#define CM_TESTS_STANDIN_WORK_H

#include "grid.h"
#include "kernels.h"
#include "standin.h"

#include <stdatomic.h>

/* The most that one poll does, so that polls return promptly and large copies land in parts. */
#define SLICE_BYTES ((size_t)1 << 20)

/* The end of some work. All zeros is a place that has been passed. */
struct stream_place {
    hipStream_t stream;
    uint64_t ticket;
};

/* Freed by the last of its holders. */
struct stream_stamp {
    atomic_int holders;
    uint64_t time_ns;
};

/* A copy, or with no `src` a fill, on addresses that the host can reach. Or a kernel of the module,
 * a grid of the program, a stamp to set or a place to wait for. */
struct work {
    char *dst;
    const char *src;
    int value;
    size_t bytes;
    bool fails;
    /* It writes zeros to device memory. */
    bool clears_device;
    /* Of the module's kernels, and a copy or fill that a real runtime does with one. */
    bool takes_multiprocessor;
    struct standin_grid *grid;
    struct stream_stamp *stamp;
    struct stream_place after;
    const struct cpu_kernel *kernel;
    union kernel_argument argument;
};

/* Does `bytes` of a copy or fill, or all of other work. False for a kernel that is still waiting.
 */
bool work_do(struct work *work, int device, size_t bytes);

void stream_drop_stamp(struct stream_stamp *stamp);

#endif
