/* Launching the helper kernel for a mailbox's job. A launch can block until a kernel that is
 * waiting for us has ended, so a thread of its own makes it. A device has one helper at a time. */
#ifndef CM_GPU_HELPER_H
#define CM_GPU_HELPER_H

#include "gpu/table.h"

#include <communication/abi.h>

/* Has that thread see that the job gets a helper, and watch for errors until it is done. It never
 * blocks or calls the runtime. */
comm_status_t cm_helper_summon(int device, const struct gpu_helper *helper);

/* Launches from this thread, which may block. Returns false if that could not be tried soon. */
bool cm_helper_launch(int device, const struct gpu_helper *helper);

/* The runtime's error, if the job of that number has no helper because of one; else 0. If
 * the thread could not start, this asks the runtime. One lock covers it and the summons. */
int cm_helper_error(int device, uint64_t number);

/* Ends the threads. */
void cm_helpers_close(void);

#endif
