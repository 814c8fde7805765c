/* The first planner of each collective. */
#ifndef CM_COLLECTIVE_PLANNERS_H
#define CM_COLLECTIVE_PLANNERS_H

#include "collective/collective.h"

/* reductions.c. With no bytes, an all-reduce is a barrier. */
void cm_plan_all_reduce(struct collective *collective);
/* For a deputy: each chunk is reduced in host memory, between two copies. */
void cm_plan_all_reduce_on_host(struct collective *collective);
void cm_plan_reduce(struct collective *collective);
void cm_plan_reduce_scatter(struct collective *collective);
void cm_plan_scan(struct collective *collective);
/* An all-reduce of one chunk, as a part of any plan. */
void cm_plan_all_reduce_of(struct collective *collective, uintptr_t dst, uintptr_t src,
                           size_t bytes);

/* movements.c */
void cm_plan_broadcast(struct collective *collective);
void cm_plan_all_gather(struct collective *collective);
void cm_plan_all_to_all(struct collective *collective);
/* A prologue for calls with counts. The members agree on the largest share and that their counts
 * match, from their `tally`; only then does the sequel run. */
void cm_plan_counts(struct collective *collective);

/* direct.c. A prologue for long shares in a team of one group: if the members can reach each
 * other's buffers, they work on those, and the sequel does not run. */
#define DIRECT_BYTES (16 * KIB)
void cm_plan_direct(struct collective *collective);
/* Takes a STEP_READ or a STEP_WRITE. */
void cm_direct_borrow(struct collective *collective, const struct step *step);
/* Whether the meeting of `round` can never take place, and nobody will touch the lent buffers. */
bool cm_direct_is_deserted(const struct collective *collective, uint64_t round);

#endif
