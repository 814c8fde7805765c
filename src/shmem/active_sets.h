/* Active sets. Each becomes a team at its first collective, with no help from other PEs. */
#ifndef CM_SHMEM_ACTIVE_SETS_H
#define CM_SHMEM_ACTIVE_SETS_H

#include "shmem/state.h"

struct active_set {
    comm_team_t members;
    /* Otherwise the team serves for this one collective. */
    bool is_kept;
};

/* Collective. Returns the symmetric memory that it has allocated. */
const void *cm_shmem_active_sets_open(const char *call);
void cm_shmem_active_sets_close(void);

/* Both are collective over the set. */
struct active_set cm_shmem_active_set_enter(int start, int log_stride, int size, const char *call);
void cm_shmem_active_set_leave(struct active_set set, const char *call);

/* The body of a call with the parameters SHMEM_DETAIL_SET and pSync. `action` uses `members`. */
#define ON_ACTIVE_SET(action)                                                                      \
    const struct active_set set =                                                                  \
        cm_shmem_active_set_enter(PE_start, logPE_stride, PE_size, __func__);                      \
    const comm_team_t members = set.members;                                                       \
    (void)pSync;                                                                                   \
    action;                                                                                        \
    cm_shmem_active_set_leave(set, __func__)

#endif
