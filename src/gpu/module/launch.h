/* Turning moves and shapes into kernel launches. The stream's device must be current. */
#ifndef CM_GPU_MODULE_LAUNCH_H
#define CM_GPU_MODULE_LAUNCH_H

#include "../table.h"
#include "kernels.h"
#include "vendor.h"

#include <pthread.h>

/* What the checks of one stream share. */
struct launch_checks {
    /* Keeps other threads' checks from coming between a check and its copy. */
    pthread_mutex_t lock;
    void *verdict;
    uint64_t last_ticket;
};

/* Done ahead of use, because a runtime that loads lazily may then wait for running kernels. */
hipError_t launch_load_kernels(void);

hipError_t launch_checks_create(struct launch_checks *checks);
hipError_t launch_checks_destroy(struct launch_checks *checks);

hipError_t launch_moves(hipStream_t stream, const struct communication_move *moves, size_t count);
hipError_t launch_reduction(hipStream_t stream, const struct gpu_reduction *reduction);
hipError_t launch_helper(hipStream_t stream, const struct gpu_helper *helper);
hipError_t launch_gate(hipStream_t stream, const struct gpu_gate *gate);
/* A shape that has no `fault` needs no checks. */
hipError_t launch_shape(hipStream_t stream, struct launch_checks *checks,
                        const struct gpu_shape *shape);

#endif
