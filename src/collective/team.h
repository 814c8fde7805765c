/* Teams of locales. Members that share memory form groups, of which a node usually has one. */
#ifndef CM_COLLECTIVE_TEAM_H
#define CM_COLLECTIVE_TEAM_H

#include "collective/board.h"
#include "collective/letters.h"
#include "collective/step.h"
#include "routes/transfer.h"

/* The most that one locale can be in at once, the two built-in ones included. */
#define MAX_TEAMS 1024

#define NO_TURN UINT64_MAX

struct teammate {
    int32_t locale;
    /* What that locale calls the team. */
    comm_team_t id;
    struct correspondence letters;
};

/* A buffer, where this process sees it. Its address stays global if it cannot be mapped. */
struct view {
    uintptr_t address;
    size_t bytes;
    int device; /* -1 for host memory */
};

struct team {
    comm_team_t id;
    int32_t rank;
    int32_t size;
    struct teammate *mates;

    /* Group g holds the ranks order[starts[g]] to order[starts[g + 1] - 1], which rise. */
    int32_t groups;
    int32_t group;
    int32_t *order;
    int32_t *starts;
    int32_t widest_group;
    /* Every order[i] is i. */
    bool in_rank_order;
    struct board board;

    /* A call that does not block, or is queued on a stream, is given a turn and runs in it. */
    uint64_t turns_given;
    _Atomic(uint64_t) turns_ended;
    /* The nonblocking ones, under the engine's lock; and the first one's turn, or NO_TURN. */
    STAILQ_HEAD(, collective) queue;
    _Atomic(uint64_t) first_queued;
    atomic_bool in_blocking_call;
    /* Once one has been given up, the members are out of step for good. */
    _Atomic(comm_status_t) broken;
    struct workbench *workbench;
    /* For COMM_CHECK, from malloc. */
    struct comparison *comparison;

    /* The rest belongs to the collective that is running. */
    struct step *steps;
    size_t step_capacity;
    struct exchange exchange;
    struct transfer transfer;
    struct view sources[MAX_GROUP];
    struct view destinations[MAX_GROUP];
    /* The system has refused to copy between the members' own memory. */
    bool cannot_borrow;
};

/* Makes the built-in teams. It waits for every locale, and needs the engine. */
comm_status_t cm_teams_open(void);
/* Waits for all nonblocking collectives. */
void cm_teams_drain(void);
void cm_teams_close(void);

/* Checks that the library is running and the team exists. */
comm_status_t cm_team_find(comm_team_t id, struct team **team);
/* The team, or NULL. */
struct team *cm_team_of(comm_team_t id);
struct team *cm_team_all(void);

/* A team has an id first, and is found by it only once it has been entered. */
comm_status_t cm_team_create(struct team **result);
/* Makes room for the members, whose locales and ids the caller fills in. */
comm_status_t cm_team_resize(struct team *team, int32_t size);
/* Finds this locale's rank, and forms the groups: with `sharing` by node, else of one each. */
comm_status_t cm_team_arrange(struct team *team, bool sharing);
void cm_team_enter(struct team *team);
/* Takes a team at any of these stages. */
void cm_team_destroy(struct team *team);

/* Whether every locale of the job can map its neighbours' memory. */
bool cm_teams_share_memory(void);

static inline int32_t team_group_size(const struct team *team, int32_t group) {
    return team->starts[group + 1] - team->starts[group];
}

/* The rank of a member of this locale's group. */
static inline int32_t team_neighbour(const struct team *team, int32_t member) {
    return team->order[team->starts[team->group] + member];
}

#endif
