/* Nonblocking operations and the fence. Every call is made without the engine's lock. */
#ifndef CM_COMPLETION_HANDLES_H
#define CM_COMPLETION_HANDLES_H

#include "completion/operation.h"

/* Starts an operation that is the first member of a malloc'd block, and takes over the block.
 * Returns a handle, or the explained result if it finished at once. May wait for a free slot. */
comm_status_t cm_handle_start(struct operation *operation, struct site site);

/* Whether a positive status came from cm_handle_start. If not, that is explained. */
comm_status_t cm_handle_check(comm_status_t handle);

/* These take a checked handle. */
bool cm_handle_finished(comm_status_t handle);
/* A finished handle's result. An error has been printed, and becomes this thread's last. */
comm_status_t cm_handle_result(comm_status_t handle, struct site site);

/* Completes what was started before the call, and orders memory. Failures stay for cm_fence. */
void cm_complete_pending(void);

/* comm_fence. Its error is like cm_handle_result's. */
comm_status_t cm_fence(void);

#endif
