/* Making and freeing teams. */
#include "base/job.h"
#include "base/observer.h"
#include "base/reserve.h"
#include "collective/agree.h"
#include "collective/planners.h"
#include "collective/turns.h"
#include "completion/fence.h"

#include <stdlib.h>

/* What each member of the parent tells the others. */
struct entry {
    int32_t color;
    int32_t key;
    int32_t parent_rank;
    comm_team_t id;
};

_Static_assert(sizeof(struct entry) >= sizeof(uint64_t), "their room serves for positions too");

/* Like an agreement, it fails on all members if `own` is an error on any. */
static comm_status_t gather(struct team *parent, comm_status_t own, void *all, const void *mine,
                            size_t bytes) {
    struct collective collective = {
        .team = parent,
        .call = {.occasion = OCCASION_SPLIT,
                 .bytes = bytes,
                 .dst = {(uintptr_t)all, bytes * (size_t)parent->size, -1},
                 .src = {(uintptr_t)mine, bytes, -1}},
        .plan = cm_plan_all_gather};
    if (own != COMM_OK) {
        cm_collective_fail(&collective, own);
    }
    return cm_collective_run(&collective);
}

static int by_key(const void *left, const void *right) {
    const struct entry *const a = left;
    const struct entry *const b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : a->parent_rank - b->parent_rank;
}

/* Also stores the parent's rank of the member that holds this locale's board. */
static comm_status_t enrol(struct team *team, const struct team *parent, struct entry *entries,
                           int32_t color, int32_t *holder) {
    int32_t size = 0;
    for (int32_t rank = 0; rank < parent->size; rank++) {
        if (entries[rank].color == color) {
            entries[size++] = entries[rank];
        }
    }
    qsort(entries, (size_t)size, sizeof *entries, by_key);
    comm_status_t status = cm_team_resize(team, size);
    for (int32_t rank = 0; status == COMM_OK && rank < size; rank++) {
        if ((uint32_t)entries[rank].parent_rank >= (uint32_t)parent->size) {
            return EXPLAIN(COMM_ERR_SYSTEM, "a member of the team sent a rank that is not in it");
        }
        team->mates[rank].locale = parent->mates[entries[rank].parent_rank].locale;
        team->mates[rank].id = entries[rank].id;
    }
    if (status == COMM_OK && (status = cm_team_arrange(team, cm_teams_share_memory())) == COMM_OK) {
        *holder = entries[team_neighbour(team, 0)].parent_rank;
        cm_team_enter(team);
    }
    return status;
}

/* `team` is NULL on a locale that joins none. The second gather also shows that every member has
 * entered the team, so that no letter comes for one that is unknown. */
static comm_status_t form(struct team *team, struct team *parent, struct entry *entries,
                          int32_t color) {
    int32_t holder = NOBODY;
    uint64_t position = 0;
    comm_status_t status = team != NULL ? enrol(team, parent, entries, color, &holder) : COMM_OK;
    const bool has_board = team != NULL && status == COMM_OK && team->board.size > 1;
    if (has_board && holder == parent->rank) {
        cm_boards_collect(false);
        status = cm_board_make(&team->board, &position);
    }
    status = gather(parent, status, entries, &position, sizeof position);
    if (status != COMM_OK) {
        return status;
    }
    if (has_board && holder != parent->rank) {
        memcpy(&position, (char *)entries + (size_t)holder * sizeof position, sizeof position);
        status = cm_board_join(&team->board, parent->mates[holder].locale, position);
    }
    return cm_agree(parent, OCCASION_SPLIT, status, NULL);
}

static comm_status_t split(struct team *parent, int32_t color, int32_t key, comm_team_t *out) {
    struct team *team = NULL;
    struct entry *const entries = calloc((size_t)parent->size, sizeof *entries);
    comm_status_t status = COMM_OK;
    if (out == NULL) {
        status = EXPLAIN(COMM_ERR_ARGUMENT, "out is NULL; give a place for the new team");
    } else if (entries == NULL) {
        status = EXPLAIN(COMM_ERR_MEMORY, "no memory to split a team of %d", parent->size);
    } else if (color >= 0) {
        status = cm_team_create(&team);
    }
    const struct entry own = {color, key, parent->rank, team != NULL ? team->id : COMM_TEAM_NONE};
    const comm_status_t gathered = gather(parent, status, entries, &own, sizeof own);
    status = status != COMM_OK ? status : gathered;
    if (status == COMM_OK) {
        status = form(team, parent, entries, color);
    }
    free(entries);
    if (status != COMM_OK && team != NULL) {
        /* If this member gave up waiting, a late one may still find the split a success. */
        cm_board_quit(&team->board, parent->broken == COMM_OK);
        cm_team_destroy(team);
    }
    if (out != NULL) {
        *out = status == COMM_OK ? own.id : COMM_TEAM_NONE;
    }
    return status;
}

comm_status_t communication_team_split(comm_team_t parent, int32_t color, int32_t key,
                                       comm_team_t *out, const char *file, int32_t line) {
    OBSERVE(team_split, parent, color, key, out, file, line);
    struct team *team = NULL;
    comm_status_t status = cm_team_find(parent, &team);
    if (status == COMM_OK) {
        cm_release_all();
        status = split(team, color, key, out);
        cm_acquire_all();
    }
    return cm_report((struct site){file, line}, status);
}

/* What each founder of a team tells the others. */
struct founder {
    int32_t status;
    int32_t locale;
    int32_t rank;
    comm_team_t id;
};

_Static_assert(sizeof(struct founder) <= COMM_TEAM_EXCHANGE_BYTES, "as callers are promised");

struct founding {
    int32_t rank;
    int32_t size;
    comm_exchange_t exchange;
    void *context;
    struct founder *founders;
};

/* Fails on all founders if `own` is an error on any. */
static comm_status_t confer(const struct founding *founding, comm_status_t own, comm_team_t id) {
    const struct founder mine = {(int32_t)own, cm_job.here, founding->rank, id};
    int result = 0;
    KEEPING_REASON(
        result = founding->exchange(&mine, founding->founders, sizeof mine, founding->context));
    if (result != 0) {
        return EXPLAIN(COMM_ERR_SYSTEM, "the exchange returned %d; it must return 0", result);
    }
    for (int32_t rank = 0; own == COMM_OK && rank < founding->size; rank++) {
        const struct founder *const founder = &founding->founders[rank];
        if (founder->rank != rank || (uint32_t)founder->locale >= (uint32_t)cm_job.size ||
            (founder->locale == cm_job.here) != (rank == founding->rank) || founder->status > 0) {
            own = EXPLAIN(COMM_ERR_ARGUMENT,
                          "the exchange's entry %d is not that rank's; give each member its own "
                          "rank, and gather in that order",
                          rank);
        } else if (founder->status != COMM_OK) {
            own = EXPLAIN(founder->status, "locale %d could not join the team", founder->locale);
        }
    }
    return own;
}

/* The founders first make a team without boards, which needs only their ids, and then split it. The
 * second exchange shows that all have entered it. */
static comm_status_t found(const struct founding *founding, comm_team_t *out) {
    struct team *parent = NULL;
    comm_status_t status = cm_team_create(&parent);
    if (parent == NULL) {
        return confer(founding, status, COMM_TEAM_NONE);
    }
    status = confer(founding, cm_team_resize(parent, founding->size), parent->id);
    if (status == COMM_OK) {
        for (int32_t rank = 0; rank < founding->size; rank++) {
            parent->mates[rank].locale = founding->founders[rank].locale;
            parent->mates[rank].id = founding->founders[rank].id;
        }
        if ((status = cm_team_arrange(parent, false)) == COMM_OK) {
            cm_team_enter(parent);
        }
        status = confer(founding, status, parent->id);
    }
    if (status == COMM_OK) {
        status = split(parent, 0, 0, out);
    }
    cm_team_destroy(parent);
    return status;
}

static comm_status_t check_and_found(struct founding founding, comm_team_t *out) {
    if (founding.rank < 0 || founding.rank >= founding.size || founding.size > cm_job.size) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "there is no rank %d of %d; a team has 1 to %d members, ranked from 0",
                       founding.rank, founding.size, cm_job.size);
    }
    if (founding.exchange == NULL) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "the exchange is NULL; give the members' all-gather");
    }
    founding.founders = VITAL(calloc((size_t)founding.size, sizeof *founding.founders));
    if (founding.founders == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for a team of %d", founding.size);
    }
    const comm_status_t status = found(&founding, out);
    free(founding.founders);
    return status;
}

comm_status_t communication_team_form(int32_t rank, int32_t size, comm_exchange_t exchange,
                                      void *context, comm_team_t *out, const char *file,
                                      int32_t line) {
    if (out != NULL) {
        *out = COMM_TEAM_NONE;
    }
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        status = check_and_found((struct founding){rank, size, exchange, context, NULL}, out);
    }
    return cm_report((struct site){file, line}, status);
}

/* It waits for no other member: all that was sent to this one has been taken, and what it has sent
 * outlasts the team. */
static comm_status_t disband(struct team *team) {
    const comm_status_t status = cm_team_await_turn(team, team->turns_given);
    if (status != COMM_OK) {
        return status;
    }
    if (team_is_occupied(team)) {
        return cm_team_explain_occupied("comm_team_free");
    }
    cm_team_destroy(team);
    cm_boards_collect(false);
    return COMM_OK;
}

comm_status_t communication_team_free(comm_team_t id, const char *file, int32_t line) {
    struct team *team = NULL;
    comm_status_t status = id == COMM_TEAM_NONE ? job_check_running() : cm_team_find(id, &team);
    if (status == COMM_OK && (id == COMM_TEAM_ALL || id == COMM_TEAM_NODE)) {
        status = EXPLAIN(COMM_ERR_ARGUMENT,
                         "%s cannot be freed; free only the teams that comm_team_split made",
                         id == COMM_TEAM_ALL ? "COMM_TEAM_ALL" : "COMM_TEAM_NODE");
    } else if (team != NULL) {
        status = disband(team);
    }
    return cm_report((struct site){file, line}, status);
}
