/* What we keep on each GPU in use. It is all made beforehand, because creating a stream or pinning
 * memory can wait for a kernel that is waiting for us. */
#ifndef CM_GPU_DEVICES_H
#define CM_GPU_DEVICES_H

#include "base/util.h"
#include "gpu/runtime.h"

#define QUEUES_PER_GPU 4
#define STAGING_BYTES (9 * MIB)

/* Makes the device's queues, and the first time the staging memory. Cheap once done; until then it
 * may block, so it is not called under the engine's lock. */
comm_status_t cm_gpu_prepare(int device);

/* Lets two prepared devices copy directly. Otherwise the runtime goes through the host. */
void cm_gpu_connect(int device, int peer);

/* The first device prepared, or -1. */
int cm_gpu_home(void);

/* These are for prepared devices. */
struct gpu_queue *cm_gpu_queue(int device, unsigned index);
char *cm_gpu_staging(void);
comm_status_t cm_gpu_zero(int device, void *address, size_t bytes);

void cm_gpu_close_devices(void);

#endif
