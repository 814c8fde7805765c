#include "collective/turns.h"

#include "base/settings.h"
#include "completion/doorbell.h"
#include "completion/wait.h"

struct turn {
    const struct team *team;
    uint64_t number;
};

static bool has_come(void *context) {
    const struct turn *const turn = context;
    return team_turn_has_come(turn->team, turn->number);
}

static bool is_paused(void *team) {
    return team_is_paused(team);
}

static bool is_drained(void *context) {
    const struct team *const team = context;
    return atomic_load_explicit(&team->first_queued, memory_order_acquire) == NO_TURN;
}

/* A nonblocking collective has a time limit of its own, so only a stream's turn has one here. */
comm_status_t cm_team_await_turn(struct team *team, uint64_t turn) {
    struct turn awaited = {team, turn};
    const struct wait wait = {
        .done = has_come, .context = &awaited, .limit_ns = cm_settings.timeout_ns};
    while (!has_come(&awaited)) {
        const uint64_t ended = atomic_load_explicit(&team->turns_ended, memory_order_relaxed);
        if (!cm_wait(&wait) && is_paused(team) && !team_turn_has_come(team, ended + 1)) {
            team->broken = COMM_ERR_TIMEOUT;
            return EXPLAIN(COMM_ERR_TIMEOUT,
                           "waited %g s for an earlier collective call on a stream; check that the "
                           "stream can reach it, or raise COMM_TIMEOUT",
                           (double)cm_settings.timeout_ns / (double)SECOND);
        }
    }
    return COMM_OK;
}

void cm_team_end_turn(struct team *team) {
    atomic_fetch_add_explicit(&team->turns_ended, 1, memory_order_release);
    doorbell_ring(cm_doorbell);
}

void cm_team_await_pause(struct team *team) {
    if (!is_paused(team)) {
        cm_wait(&(const struct wait){.done = is_paused, .context = team});
    }
}

void cm_team_drain(struct team *team) {
    cm_wait(&(const struct wait){.done = is_drained, .context = team});
}

comm_status_t cm_team_explain_occupied(const char *call) {
    return EXPLAIN(COMM_ERR_STATE,
                   "%s was called while another thread or a kernel is in a collective call on the "
                   "same team; wait for that, or give each a team of its own",
                   call);
}
