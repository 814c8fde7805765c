#include "collective/team.h"

#include "base/job.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "collective/collective.h"
#include "collective/turns.h"
#include "collective/workbench.h"
#include "routes/signal.h"

#include <stdlib.h>

/* An id is a slot and its generation, and is never given out twice. */
#define LAST_GENERATION (INT32_MAX / MAX_TEAMS)

struct slot {
    /* Stored with release, under the engine's lock, and loaded with acquire. */
    _Atomic(struct team *) team;
    int32_t generation;
    bool taken;
};

static struct slot slots[MAX_TEAMS];
static bool sharing_works;

/* Init makes teams once the cards are out, when the others could not be told of a failure. */
comm_status_t cm_team_create(struct team **result) {
    struct team *const team = VITAL(calloc(1, sizeof *team));
    if (team == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for a team");
    }
    int32_t index = 0;
    cm_engine_lock();
    while (index < MAX_TEAMS && (slots[index].taken || slots[index].generation > LAST_GENERATION)) {
        index++;
    }
    if (index < MAX_TEAMS) {
        slots[index].taken = true;
        team->id = slots[index].generation++ * MAX_TEAMS + index;
    }
    cm_engine_unlock();
    if (index == MAX_TEAMS) {
        free(team);
        return EXPLAIN(COMM_ERR_MEMORY,
                       "a locale can be in %d teams at once; call comm_team_free on those that "
                       "are no longer needed",
                       MAX_TEAMS);
    }
    STAILQ_INIT(&team->queue);
    atomic_init(&team->first_queued, NO_TURN);
    *result = team;
    return COMM_OK;
}

comm_status_t cm_team_resize(struct team *team, int32_t size) {
    team->mates = VITAL(calloc((size_t)size, sizeof *team->mates));
    team->order = VITAL(calloc((size_t)size, sizeof *team->order));
    team->starts = VITAL(calloc((size_t)size + 1, sizeof *team->starts));
    if (team->mates == NULL || team->order == NULL || team->starts == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for a team of %d", size);
    }
    team->size = size;
    return COMM_OK;
}

/* Numbers the groups by their first ranks, and stores each one's size in the next one's start. */
static void count_groups(struct team *team, bool sharing, int32_t *group_of,
                         int32_t *open_on_node) {
    team->groups = 0;
    for (int32_t rank = 0; rank < team->size; rank++) {
        int32_t *const open = &open_on_node[cm_job.members[team->mates[rank].locale].node];
        if (!sharing || *open == 0 || team->starts[*open] == MAX_GROUP) {
            *open = ++team->groups;
            team->starts[*open] = 0;
        }
        team->starts[*open]++;
        group_of[rank] = *open - 1;
    }
}

comm_status_t cm_team_arrange(struct team *team, bool sharing) {
    int32_t *const group_of =
        VITAL(calloc((size_t)team->size + (size_t)cm_job.size, sizeof *group_of));
    if (group_of == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for a team of %d", team->size);
    }
    count_groups(team, sharing, group_of, group_of + team->size);
    team->widest_group = 1;
    /* Each entry moves from its group's start to its end, which is the next one's start. */
    for (int32_t group = 0, start = 0; group < team->groups; group++) {
        const int32_t size = team->starts[group + 1];
        team->widest_group = size > team->widest_group ? size : team->widest_group;
        team->starts[group + 1] = start;
        start += size;
    }
    int32_t own_position = 0;
    team->in_rank_order = true;
    for (int32_t rank = 0; rank < team->size; rank++) {
        const int32_t position = team->starts[group_of[rank] + 1]++;
        team->order[position] = rank;
        team->in_rank_order &= position == rank;
        if (team->mates[rank].locale == cm_job.here) {
            team->rank = rank;
            team->group = group_of[rank];
            own_position = position;
        }
    }
    free(group_of);
    team->board =
        board_for(own_position - team->starts[team->group], team_group_size(team, team->group));
    return COMM_OK;
}

void cm_team_enter(struct team *team) {
    cm_engine_lock();
    atomic_store_explicit(&slots[team->id % MAX_TEAMS].team, team, memory_order_release);
    cm_engine_unlock();
}

void cm_team_destroy(struct team *team) {
    struct slot *const slot = &slots[team->id % MAX_TEAMS];
    cm_engine_lock();
    atomic_store_explicit(&slot->team, NULL, memory_order_relaxed);
    slot->taken = false;
    cm_letters_abandon(team, false);
    cm_engine_unlock();
    cm_board_quit(&team->board, false);
    cm_workbench_return(team->workbench);
    free(team->steps);
    free(team->comparison);
    free(team->starts);
    free(team->order);
    free(team->mates);
    free(team);
}

/* Gives NULL, with the reason, if there is no memory. */
static struct team *make_built_in(bool of_node) {
    struct team *team = NULL;
    if (cm_team_create(&team) != COMM_OK || team == NULL) {
        return NULL;
    }
    const comm_status_t status = cm_team_resize(team, of_node ? cm_job.node_size : cm_job.size);
    for (int32_t locale = 0, rank = 0; rank < team->size; locale++) {
        if (!of_node || job_on_this_node(locale)) {
            team->mates[rank].locale = locale;
            team->mates[rank++].id = team->id;
        }
    }
    cm_team_enter(team);
    return status == COMM_OK && cm_team_arrange(team, true) == COMM_OK ? team : NULL;
}

/* The two built-in teams have the same group here, and their boards are the first parts of its
 * first member's segment. So they can be mapped before that member has made them. */
static bool share_board(struct team *team) {
    struct board *const board = &team->board;
    if (board->size == 1) {
        return true;
    }
    const uint64_t expected =
        team->id == COMM_TEAM_ALL ? SEGMENT_FIRST_POSITION : cm_board_second_position(board);
    uint64_t position = 0;
    return board->member == 0 ? cm_board_make(board, &position) == COMM_OK && position == expected
                              : cm_board_join(board, team->mates[team_neighbour(team, 0)].locale,
                                              expected) == COMM_OK;
}

comm_status_t cm_teams_open(void) {
    struct team *teams[] = {make_built_in(false), NULL};
    if (teams[0] == NULL || (teams[1] = make_built_in(true)) == NULL) {
        return COMM_ERR_MEMORY;
    }
    sharing_works = cm_settings.shared_memory && share_board(teams[0]) && share_board(teams[1]);
    comm_status_t status = cm_signal_agree(&sharing_works);
    for (size_t i = 0; i < COUNT_OF(teams) && (status != COMM_OK || !sharing_works); i++) {
        cm_board_quit(&teams[i]->board, true);
        status = status != COMM_OK ? status : cm_team_arrange(teams[i], false);
    }
    return status;
}

bool cm_teams_share_memory(void) {
    return sharing_works;
}

static void for_each_team(void (*visit)(struct team *team)) {
    for (size_t i = 0; i < MAX_TEAMS; i++) {
        struct team *const team = atomic_load_explicit(&slots[i].team, memory_order_acquire);
        if (team != NULL) {
            visit(team);
        }
    }
}

void cm_teams_drain(void) {
    for_each_team(cm_team_drain);
}

void cm_teams_close(void) {
    for_each_team(cm_team_destroy);
    cm_boards_collect(true);
    cm_workbenches_close();
    cm_scratch_close();
    /* An init that failed may be tried again. */
    slots[COMM_TEAM_ALL].generation = 0;
    slots[COMM_TEAM_NODE].generation = 0;
}

struct team *cm_team_of(comm_team_t id) {
    struct team *const team =
        atomic_load_explicit(&slots[(uint32_t)id % MAX_TEAMS].team, memory_order_acquire);
    return team != NULL && team->id == id ? team : NULL;
}

static void explain_absence(comm_team_t id) {
    cm_engine_lock();
    const bool freed = id >= 0 && id / MAX_TEAMS < slots[id % MAX_TEAMS].generation;
    cm_engine_unlock();
    if (id == COMM_TEAM_NONE) {
        cm_set_reason("the team is COMM_TEAM_NONE, which a split gives for a negative color; skip "
                      "the call on this locale");
    } else if (freed) {
        cm_set_reason("team %d has been freed; make the call before comm_team_free", id);
    } else {
        cm_set_reason("there is no team %d; use COMM_TEAM_ALL, COMM_TEAM_NODE or one that "
                      "comm_team_split gave this locale",
                      id);
    }
}

comm_status_t cm_team_find(comm_team_t id, struct team **team) {
    if (job_check_running() != COMM_OK) {
        return COMM_ERR_STATE;
    }
    *team = cm_team_of(id);
    if (*team == NULL) {
        explain_absence(id);
        return COMM_ERR_ARGUMENT;
    }
    return COMM_OK;
}

struct team *cm_team_all(void) {
    return cm_team_of(COMM_TEAM_ALL);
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
    return status == COMM_OK ? team->mates[rank].locale
                             : (int32_t)cm_report((struct site){file, line}, status);
}
