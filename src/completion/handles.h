/* Nonblocking operations. Unless it says otherwise, each call is made without the engine's lock. */
#ifndef CM_COMPLETION_HANDLES_H
#define CM_COMPLETION_HANDLES_H

#include "completion/operation.h"
#include "completion/thread.h"

/* Starts an operation that is the first member of a malloc'd block, and takes over the block.
 * Returns a handle, or the explained result if it finished at once. May wait for a free slot. */
comm_status_t cm_handle_start(struct operation *operation, struct site site);

/* The same for a given record, which may be an aggregator's. */
comm_status_t cm_handle_start_for(struct thread_record *record, struct operation *operation,
                                  struct site site);

/* Whether a positive status came from cm_handle_start. If not, that is explained. */
comm_status_t cm_handle_check(comm_status_t handle);

/* These take a checked handle. */
bool cm_handle_finished(comm_status_t handle);
/* A finished handle's result. An error has been printed, and becomes this thread's last. */
comm_status_t cm_handle_result(comm_status_t handle, struct site site);

struct follower {
    /* Called under the engine's lock, on any thread. */
    void (*ended)(struct follower *follower);
};

/* Tells a handle's one follower when it finishes, or now if it has. */
void cm_handle_follow(comm_status_t handle, struct follower *follower);

/* Prints a failure that is explained on this thread, and keeps it for the fence. A whole grid may
 * fail at one line, so until then that line's repeats are dropped. */
void cm_keep_failure(struct site site, comm_status_t status, uint64_t thread);

/* With the lock: prints a failure that is explained on this thread, and keeps it for the fence
 * under the record's id. */
void cm_record_log_failure(struct thread_record *record, comm_status_t status, uint64_t thread,
                           struct site site);

#endif
