/* What we keep on each GPU in use. It is all made beforehand, because creating a stream or pinning
 * memory can wait for a kernel that is waiting for us. */
#ifndef CM_GPU_DEVICES_H
#define CM_GPU_DEVICES_H

#include "base/util.h"
#include "gpu/runtime.h"

#include <communication/detail/device/mailbox_layout.h>

#define QUEUES_PER_GPU 4
#define STAGING_BYTES (9 * MIB)
#define MAILBOX_MOVES 4096
#define GATE_CELLS 128

/* Makes the device's queues and mailbox, and the first time the staging memory. Cheap once done;
 * until then it may block, so it is not called under the engine's lock. */
comm_status_t cm_gpu_prepare(int device);
bool cm_gpu_is_prepared(int device);

/* From now on kernels or streams may be waiting for us, so no work of ours may need a free
 * multiprocessor. It never blocks, and may be called before the library has started. */
void cm_gpu_guard(void);
bool cm_gpu_is_guarded(void);

/* Lets two prepared devices copy directly. Otherwise the runtime goes through the host. */
void cm_gpu_connect(int device, int peer);
/* Whether that has let kernels on `device` use what the runtime allocates on `peer`. */
bool cm_gpu_reaches(int device, int peer);

/* The first device prepared, or -1. */
int cm_gpu_home(void);

/* These are for prepared devices. */
struct gpu_queue *cm_gpu_queue(int device, unsigned index);
struct gpu_queue *cm_gpu_helper_queue(int device);
char *cm_gpu_staging(void);
bool cm_gpu_is_staging(const void *address);
/* Pinned: room for MAILBOX_MOVES, which belongs to the job that is posted; and GATE_CELLS cells. */
struct communication_move *cm_gpu_moves(int device);
struct gpu_gate_cell *cm_gpu_gate_cells(int device);
struct communication_mailbox *cm_gpu_mailbox(int device);
struct communication_board *cm_gpu_board(int device);
/* Any thread may call these two, without the engine's lock. They block. */
comm_status_t cm_gpu_zero(int device, void *address, size_t bytes);
/* From any host memory, by a copy engine. */
comm_status_t cm_gpu_write(int device, void *dst, const void *src, size_t bytes);
/* The hipStream_t of those writes. */
void *cm_gpu_writing_stream(int device);

void cm_gpu_close_devices(void);

/* Work that a GPU has been given cannot be called off. So once it has stood still since this time
 * for twice COMM_TIMEOUT and 2 s, this ends the job. */
void cm_end_if_gpu_stalled(int device, uint64_t since);

#endif
