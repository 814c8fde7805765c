/* An agreement: a barrier that also tells every member whether any has failed, and the largest of
 * each of a few values. It ends with an acquire, as a barrier does. */
#ifndef CM_COLLECTIVE_AGREE_H
#define CM_COLLECTIVE_AGREE_H

#include "collective/team.h"

#define AGREED_VALUES 4

/* Returns `own` if that is an error, and keeps its reason; else another member's error or a failure
 * of the wait, explained. `values` may be NULL. Called without the engine's lock. */
comm_status_t cm_agree(struct team *team, enum occasion occasion, comm_status_t own,
                       uint64_t values[AGREED_VALUES]);

/* For the proxy: starts the barrier of a kernel that has made its fence. It waits for nothing, and
 * returns a handle or the reported result. It goes before any call that is queued on a stream,
 * since that may be waiting for the kernel to end. */
comm_status_t cm_barrier_start_for_kernel(comm_team_t team, struct site site);

#endif
