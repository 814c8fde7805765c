/* Teams, each over one of Communication's. */
#ifndef CM_SHMEM_TEAMS_H
#define CM_SHMEM_TEAMS_H

#include "shmem/state.h"

#include <shmem.h>

#include <sys/queue.h>

struct shmem_detail_team {
    comm_team_t members;
    int my_pe;
    int n_pes;
    shmem_team_config_t config;
    LIST_ENTRY(shmem_detail_team) link;
};

/* Collective. `symmetric` is any allocation, by which to find out who shares memory. */
void cm_shmem_teams_open(const void *symmetric, const char *call);
void cm_shmem_teams_close(void);

/* The team behind a handle. SHMEM_TEAM_INVALID ends the job. */
const struct shmem_detail_team *cm_shmem_team(shmem_team_t handle, const char *call);

#endif
