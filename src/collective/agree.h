/* An agreement: a barrier that also tells every member whether any has failed, and the largest of
 * each of a few values. It takes log2(size) rounds of one signal each. */
#ifndef CM_COLLECTIVE_AGREE_H
#define CM_COLLECTIVE_AGREE_H

#include "collective/team.h"

#define AGREED_VALUES 4

/* The call that an agreement belongs to. Members that are in different ones all get an error. */
#define OCCASIONS(X)                                                                               \
    X(BARRIER, "comm_barrier")                                                                     \
    X(ALLOC_HOST, "comm_alloc of host memory")                                                     \
    X(ALLOC_GPU, "comm_alloc of GPU memory")                                                       \
    X(FREE, "comm_free")                                                                           \
    X(EXPOSE, "comm_expose_symmetric")                                                             \
    X(UNEXPOSE, "comm_unexpose")                                                                   \
    X(FINALIZE, "comm_finalize")

enum occasion {
#define X(id, name) OCCASION_##id,
    OCCASIONS(X)
#undef X
};

/* Returns `own` if that is an error, and keeps its reason; else another member's error or a failure
 * of the wait, explained. `values` may be NULL. Called without the engine's lock. */
comm_status_t cm_agree(struct team *team, enum occasion occasion, comm_status_t own,
                       uint64_t values[AGREED_VALUES]);

#endif
