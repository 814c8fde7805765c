/* The one order of a team's collectives, whether they block, are tasks or are on streams. */
#ifndef CM_COLLECTIVE_TURNS_H
#define CM_COLLECTIVE_TURNS_H

#include "collective/team.h"

/* Waits until that many turns have ended. Without the engine's lock. */
comm_status_t cm_team_await_turn(struct team *team, uint64_t turn);
void cm_team_end_turn(struct team *team);
/* Waits until no nonblocking collective is in its turn. */
void cm_team_await_pause(struct team *team);
/* Waits until none is queued. */
void cm_team_drain(struct team *team);

static inline bool team_turn_has_come(const struct team *team, uint64_t turn) {
    /* Pairs with cm_team_end_turn, which hands the team over. */
    return atomic_load_explicit(&team->turns_ended, memory_order_acquire) >= turn;
}

/* Both acquires pair with the end of a nonblocking collective, which moves the queue on first. */
static inline bool team_is_paused(const struct team *team) {
    const uint64_t ended = atomic_load_explicit(&team->turns_ended, memory_order_acquire);
    return atomic_load_explicit(&team->first_queued, memory_order_acquire) > ended;
}

/* Only a safeguard, so it does not pay for an exchange. The acquire pairs with the end of a call.
 */
static inline bool team_is_occupied(const struct team *team) {
    return atomic_load_explicit(&team->in_blocking_call, memory_order_acquire);
}

/* The error for a call that finds it so. */
comm_status_t cm_team_explain_occupied(const char *call);

#endif
