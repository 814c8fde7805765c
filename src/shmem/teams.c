#include "shmem/teams.h"

#include "shmem/contexts.h"
#include "shmem/motion.h"

#include <pthread.h>
#include <stdlib.h>

static struct shmem_detail_team world;
static struct shmem_detail_team shared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shmem_detail_team) teams = LIST_HEAD_INITIALIZER(teams);

static struct shmem_detail_team team_over(comm_team_t members) {
    return (struct shmem_detail_team){
        .members = members, .my_pe = comm_team_rank(members), .n_pes = comm_team_size(members)};
}

/* The shared team promises that shmem_ptr works, which on a node it may not. */
void cm_shmem_teams_open(const void *symmetric, const char *call) {
    world = team_over(COMM_TEAM_ALL);
    shared = team_over(COMM_TEAM_NODE);
    int32_t maps_all = 1;
    for (int rank = 0; rank < shared.n_pes && maps_all; rank++) {
        maps_all = shmem_ptr(symmetric, comm_team_locale(COMM_TEAM_NODE, rank)) != NULL;
    }
    shmem_require_ok(communication_all_reduce(COMM_TEAM_NODE, &maps_all, &maps_all, 1,
                                              COMM_TYPE_INT32, COMM_MIN, 0, call, 0),
                     call);
    if (!maps_all) {
        comm_team_t alone = COMM_TEAM_NONE;
        shmem_require_ok(communication_team_split(COMM_TEAM_NODE, shared.my_pe, 0, &alone, call, 0),
                         call);
        shared = team_over(alone);
    }
}

static void destroy(struct shmem_detail_team *team, const char *call) {
    pthread_mutex_lock(&lock);
    LIST_REMOVE(team, link);
    pthread_mutex_unlock(&lock);
    shmem_require_ok(communication_team_free(team->members, call, 0), call);
    free(team);
}

void cm_shmem_teams_close(void) {
    for (shmem_team_t team = LIST_FIRST(&teams), next = NULL; team != NULL; team = next) {
        next = LIST_NEXT(team, link);
        destroy(team, "shmem_finalize");
    }
}

const struct shmem_detail_team *cm_shmem_team(shmem_team_t handle, const char *call) {
    cm_shmem_require_running(call);
    if (handle == SHMEM_TEAM_INVALID) {
        cm_shmem_fail(call, "the team is SHMEM_TEAM_INVALID; skip the call on PEs that a split "
                            "left out");
    }
    return handle == SHMEM_TEAM_WORLD ? &world : handle == SHMEM_TEAM_SHARED ? &shared : handle;
}

int shmem_team_my_pe(shmem_team_t team) {
    return team == SHMEM_TEAM_INVALID ? -1 : cm_shmem_team(team, __func__)->my_pe;
}

int shmem_team_n_pes(shmem_team_t team) {
    return team == SHMEM_TEAM_INVALID ? -1 : cm_shmem_team(team, __func__)->n_pes;
}

int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config) {
    if (team == SHMEM_TEAM_INVALID) {
        return 1;
    }
    if ((config_mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) {
        cm_shmem_require_pointer(config, "config", __func__);
        config->num_contexts = cm_shmem_team(team, __func__)->config.num_contexts;
    }
    return 0;
}

/* A split keeps its parent's order or reverses it, so every team is sorted one way or the other. */
static int rank_of(const struct shmem_detail_team *team, int pe) {
    int low = 0;
    int high = team->n_pes - 1;
    const bool rises = comm_team_locale(team->members, low) < comm_team_locale(team->members, high);
    while (low <= high) {
        const int middle = low + (high - low) / 2;
        const int found = comm_team_locale(team->members, middle);
        if (found == pe) {
            return middle;
        }
        if ((found < pe) == rises) {
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    return -1;
}

int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team) {
    if (dest_team == SHMEM_TEAM_INVALID || src_pe < 0 || src_pe >= shmem_team_n_pes(src_team)) {
        return -1;
    }
    const int pe = comm_team_locale(cm_shmem_team(src_team, __func__)->members, src_pe);
    return dest_team == SHMEM_TEAM_WORLD ? pe : rank_of(cm_shmem_team(dest_team, __func__), pe);
}

void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe) {
    return shmem_ptr(dest, shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD));
}

/* Fails on every PE of the parent or on none. A negative color joins no team. */
static int split(shmem_team_t parent, int color, int key, const shmem_team_config_t *config,
                 long mask, shmem_team_t *result, const char *call) {
    shmem_team_config_t chosen = {0};
    if (color >= 0 && (mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) {
        cm_shmem_require_pointer(config, "the configuration that the mask selects from", call);
        chosen.num_contexts = config->num_contexts;
    }
    comm_team_t members = COMM_TEAM_NONE;
    const comm_status_t status = communication_team_split(cm_shmem_team(parent, call)->members,
                                                          color, key, &members, call, 0);
    if (status == COMM_ERR_MEMORY) {
        return 1;
    }
    shmem_require_ok(status, call);
    if (members != COMM_TEAM_NONE) {
        struct shmem_detail_team *const team = cm_shmem_scratch(1, sizeof *team, call);
        *team = team_over(members);
        team->config = chosen;
        pthread_mutex_lock(&lock);
        LIST_INSERT_HEAD(&teams, team, link);
        pthread_mutex_unlock(&lock);
        *result = team;
    }
    return 0;
}

int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                             const shmem_team_config_t *config, long config_mask,
                             shmem_team_t *new_team) {
    cm_shmem_require_pointer(new_team, "new_team", __func__);
    *new_team = SHMEM_TEAM_INVALID;
    const int available = shmem_team_n_pes(parent_team);
    const int64_t last = start + (int64_t)stride * ((int64_t)size - 1);
    if (size < 1 || start < 0 || start >= available || last < 0 || last >= available ||
        (stride == 0 && size > 1)) {
        return 1;
    }
    const int step = size > 1 ? stride : 1;
    const int distance = shmem_team_my_pe(parent_team) - start;
    const int rank = distance / step;
    const bool is_member = distance % step == 0 && rank >= 0 && rank < size;
    return split(parent_team, is_member ? 0 : -1, rank, config, config_mask, new_team, __func__);
}

int shmem_team_split_2d(shmem_team_t parent_team, int xrange,
                        const shmem_team_config_t *xaxis_config, long xaxis_mask,
                        shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                        long yaxis_mask, shmem_team_t *yaxis_team) {
    cm_shmem_require_pointer(xaxis_team, "xaxis_team", __func__);
    cm_shmem_require_pointer(yaxis_team, "yaxis_team", __func__);
    *xaxis_team = SHMEM_TEAM_INVALID;
    *yaxis_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID || xrange < 1) {
        return 1;
    }
    const int x = shmem_team_my_pe(parent_team) % xrange;
    const int y = shmem_team_my_pe(parent_team) / xrange;
    if (split(parent_team, y, x, xaxis_config, xaxis_mask, xaxis_team, __func__) != 0 ||
        split(parent_team, x, y, yaxis_config, yaxis_mask, yaxis_team, __func__) != 0) {
        shmem_team_destroy(*xaxis_team);
        *xaxis_team = SHMEM_TEAM_INVALID;
        return 1;
    }
    return 0;
}

void shmem_team_destroy(shmem_team_t team) {
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED) {
        cm_shmem_fail(__func__, "a predefined team cannot be destroyed");
    }
    if (team != SHMEM_TEAM_INVALID) {
        cm_shmem_quiet(__func__);
        cm_shmem_contexts_free(team);
        destroy(team, __func__);
    }
}
