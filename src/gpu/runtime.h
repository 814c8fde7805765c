/* Finds the GPU runtime and opens our module for it, no sooner than needed: starting a runtime
 * takes a third of a second. These calls may block, so none is made under the engine's lock. */
#ifndef CM_GPU_RUNTIME_H
#define CM_GPU_RUNTIME_H

#include "base/settings.h"
#include "gpu/table.h"

#include <communication/abi.h>

#define MAX_GPUS 64

/* Calls `expect_gpu` now if this machine may have a GPU, else later should one turn up. */
void cm_gpu_watch(void (*expect_gpu)(void));

/* The table if the program has loaded a runtime that has a device, else NULL. */
const struct gpu_table *cm_gpu_if_in_use(void);

/* Starts the runtime if need be, or explains why there is none. */
comm_status_t cm_gpu_require(const struct gpu_table **result);

/* The table and its vendor, once either of the above has given it. */
const struct gpu_table *cm_gpu(void);
enum gpu_runtime cm_gpu_runtime(void);

/* Turns the result of a table entry into a status, and explains a failure. */
comm_status_t cm_gpu_status(int error, const char *doing);

/* Starts the runtime if need be, and gives the calling thread's device. */
comm_status_t cm_gpu_current_device(int *device);

#endif
