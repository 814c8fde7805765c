/* The one skeleton of all collectives: a planner writes a few steps, they are taken, and it is
 * asked for more. A blocking call takes them itself, without the engine's lock; a task takes those
 * of a nonblocking one. A failure changes no schedule: it travels in the labels, in place of the
 * data. */
#ifndef CM_COLLECTIVE_COLLECTIVE_H
#define CM_COLLECTIVE_COLLECTIVE_H

#include "collective/loops.h"
#include "collective/team.h"

/* A planner covers at most this much at a time, which bounds the steps and the scratch. */
#define CHUNK_BYTES (2 * MIB)

struct collective;

/* Adds steps, and leaves in `plan` the planner to call after them, or NULL. */
typedef void (*planner_t)(struct collective *collective);

/* The arguments. All but the buffers and their offsets are equal on every member. */
struct call {
    enum occasion occasion;
    int32_t root;
    comm_type_t type;
    comm_op_t op;
    size_t element_bytes;
    /* Of one member's share; with counts, of the largest. */
    size_t bytes;
    /* An address is 0 if there is no such buffer, or it was refused. */
    struct view dst;
    struct view src;
    /* With counts: where each rank's share starts, and the last ends, in one block from malloc. */
    size_t *dst_offsets;
    size_t *src_offsets;
};

struct collective {
    struct operation operation;
    struct team *team;
    struct call call;
    struct label label;
    planner_t plan;
    /* The planner that follows a prologue. */
    planner_t sequel;
    /* How much of a share has been planned. */
    size_t planned;
    reduction_loop_t loop;
    /* Some address is on a GPU or global. */
    bool indirect;
    /* The team's views hold the other members' buffers: as seen from here, or by their owners. */
    bool mapping;
    bool borrowing;
    /* The other members have been told where its buffers are, and may be using them. */
    bool lent;
    bool for_deputy;
    bool nonblocking;
    bool abandoned;
    uint32_t step;
    uint32_t steps;
    char *scratch;
    /* If NULL, GPU buffers are reduced by way of the host. */
    struct workbench *workbench;
    /* What STEP_AWAIT waits for. NULL once the collective has failed. */
    struct operation *awaited;
    /* What the members agree on besides the data. */
    uint64_t tally[2];
    /* Without a caller to wait: when it last took a step, and its place in the team's queue. */
    uint64_t active_at;
    /* After a loss: since when it has waited, and when it last told the patrol. */
    uint64_t stalled_since;
    uint64_t patrolled_at;
    /* NO_TURN for a kernel's barrier, which is not in the queue. */
    uint64_t turn;
    bool announced;
    STAILQ_ENTRY(collective) link;
};

/* Keeps an explained error as the result, and makes it the fault that the others learn of. */
void cm_collective_fail(struct collective *collective, comm_status_t status);

/* These take a collective with its team, call, first planner and any loop, and are called without
 * the engine's lock. Both free the offsets. */

/* Runs it to its end, after those that are pending on the team. A failure is explained. */
comm_status_t cm_collective_run(struct collective *collective);

/* Queues a copy of it, and returns a handle or the explained result. One that has been refused
 * returns that error at once, and takes part in the background. */
comm_status_t cm_collective_start(struct collective *collective, struct site site);

/* ---- calls.c ---- */

/* Checks an all-reduce that a deputy is to run. If the result is COMM_OK the member must take part,
 * though it may have been refused. */
comm_status_t cm_all_reduce_check(struct collective *collective, comm_team_t team, void *dst,
                                  const void *src, size_t count, comm_type_t type, comm_op_t op,
                                  comm_flags_t flags);
/* Runs it, from its call and its fault. */
comm_status_t cm_all_reduce_for_stream(struct team *team, const struct call *call, uint32_t fault);

/* ---- steps.c ---- */

/* Whether the next step can be taken. The collective has one. */
bool cm_step_is_ready(struct collective *collective);

/* Takes steps until one must wait, or about `bytes` have moved. Returns whether it has ended. */
bool cm_steps_take(struct collective *collective, size_t bytes);

/* ---- plan.c ---- */

void cm_scratch_return(struct collective *collective);
void cm_scratch_close(void);

#endif
