#include "collective/team.h"

#include "base/job.h"
#include "base/status.h"

#include <stdlib.h>

static struct team teams[2];

comm_status_t cm_teams_open(void) {
    struct team *const node = &teams[COMM_TEAM_NODE];
    teams[COMM_TEAM_ALL] =
        (struct team){.id = COMM_TEAM_ALL, .rank = cm_job.here, .size = cm_job.size};
    *node = (struct team){.id = COMM_TEAM_NODE,
                          .locales = calloc((size_t)cm_job.node_size, sizeof(int32_t))};
    if (node->locales == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for the node's team");
    }
    for (int32_t locale = 0; locale < cm_job.size; locale++) {
        if (job_on_this_node(locale)) {
            node->rank = locale == cm_job.here ? node->size : node->rank;
            node->locales[node->size++] = locale;
        }
    }
    return COMM_OK;
}

void cm_teams_close(void) {
    free(teams[COMM_TEAM_NODE].locales);
    teams[COMM_TEAM_NODE].locales = NULL;
}

comm_status_t cm_team_find(comm_team_t id, struct team **team) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    if (id < 0 || (size_t)id >= COUNT_OF(teams)) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "there is no team %d; use COMM_TEAM_ALL or COMM_TEAM_NODE", id);
    }
    *team = &teams[id];
    return COMM_OK;
}

struct team *cm_team_all(void) {
    return &teams[COMM_TEAM_ALL];
}

int32_t communication_team_rank(comm_team_t id, const char *file, int32_t line) {
    struct team *team = NULL;
    const comm_status_t status = cm_team_find(id, &team);
    return status == COMM_OK ? team->rank : (int32_t)cm_report((struct site){file, line}, status);
}

int32_t communication_team_size(comm_team_t id, const char *file, int32_t line) {
    struct team *team = NULL;
    const comm_status_t status = cm_team_find(id, &team);
    return status == COMM_OK ? team->size : (int32_t)cm_report((struct site){file, line}, status);
}

int32_t communication_team_locale(comm_team_t id, int32_t rank, const char *file, int32_t line) {
    struct team *team = NULL;
    comm_status_t status = cm_team_find(id, &team);
    if (status == COMM_OK && (rank < 0 || rank >= team->size)) {
        status = EXPLAIN(COMM_ERR_ARGUMENT, "the team has no rank %d; use 0 to %d", rank,
                         team->size - 1);
    }
    return status == COMM_OK ? team_locale(team, rank)
                             : (int32_t)cm_report((struct site){file, line}, status);
}
