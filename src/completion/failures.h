/* Failed nonblocking operations, kept until waits and fences have asked about them.
 * All but the first two calls need the engine's lock. */
#ifndef CM_COMPLETION_FAILURES_H
#define CM_COMPLETION_FAILURES_H

#include "base/status.h"

#include <stdbool.h>

/* How many there have ever been. It rises before the operation's handle shows as finished. */
uint64_t cm_failures_count(void);

/* A number that no other thread has or will have. */
uint64_t cm_failures_thread(void);

/* In place of a thread, for a failure that only the host's fence is to report. */
#define NO_THREAD 0

/* Whether one of the last few is from the same call, and still untold. */
bool cm_failures_repeat(comm_status_t status, uint64_t thread, struct site site);

/* The first of this thread's that nobody has been told of, or COMM_OK. It stays untold. */
comm_status_t cm_failures_untold(void);

/* The next failure from `*position` on that has this handle, or COMM_OK. Start at 0. If some have
 * been forgotten unread, COMM_ERR_HANDLE stands for them. */
comm_status_t cm_failures_next(uint64_t *position, comm_status_t handle);

/* Keeps a failure. Returns the handle of the one that it pushed out, or 0. */
comm_status_t cm_failures_add(comm_status_t handle, comm_status_t status, uint64_t thread,
                              struct site site, const char *reason);

/* These return an error and make it this thread's last, or return COMM_OK. A deputy is not the
 * program, so what it learns is still untold. */

/* The failure of one handle. */
comm_status_t cm_failures_take(comm_status_t handle);
/* The first among those that nobody has been told of, or that this thread caused and has not. */
comm_status_t cm_failures_take_all(void);

void cm_failures_clear(void);

#endif
