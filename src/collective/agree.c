#include "collective/agree.h"

#include "base/settings.h"
#include "base/status.h"
#include "completion/fence.h"
#include "completion/progress.h"
#include "completion/wait.h"
#include "network/network.h"
#include "routes/signal.h"

#include <string.h>

#define MAX_ROUNDS 20

/* What a signal carries. Each is combined by maximum, so a minimum travels as its complement. */
enum {
    HIGHEST_OCCASION,
    LOWEST_OCCASION,
    FAILURE,
    FIRST_VALUE
};

_Static_assert(FIRST_VALUE + AGREED_VALUES == MAILBOX_VALUES, "a signal fills a mailbox");
_Static_assert(2 * MAX_ROUNDS * 2 <= MAILBOXES, "two teams have two mailboxes for each round");

static const char *const occasions[] = {
#define X(id, name) name,
    OCCASIONS(X)
#undef X
};

struct round {
    const struct team *team;
    const struct mailbox *mailbox;
};

static int32_t lost_member(const struct team *team) {
    /* Pairs with the release that follows the marking of a member. */
    const bool any = atomic_load_explicit(&cm_job.lost_count, memory_order_acquire) > 0;
    for (int32_t rank = 0; any && rank < team->size; rank++) {
        if (job_has_lost(team_locale(team, rank))) {
            return team_locale(team, rank);
        }
    }
    return -1;
}

static bool has_arrived(const struct round *round) {
    return atomic_load_explicit(&round->mailbox->stamp, memory_order_acquire) == round->team->epoch;
}

static bool is_over(void *context) {
    const struct round *const round = context;
    return has_arrived(round) || lost_member(round->team) >= 0;
}

static comm_status_t give_up(struct team *team, enum occasion occasion, int32_t awaited) {
    const int32_t lost = lost_member(team);
    if (lost >= 0) {
        cm_engine_lock();
        team->broken = cm_network_explain_loss(lost);
        cm_engine_unlock();
    } else {
        team->broken =
            EXPLAIN(COMM_ERR_TIMEOUT,
                    "%s waited %g s for locale %d, or for one that it waits for; check "
                    "that every member makes the call, or raise COMM_TIMEOUT",
                    occasions[occasion], (double)cm_settings.timeout_ns / (double)SECOND, awaited);
    }
    return team->broken;
}

/* A member can be one agreement ahead of another but never two, so two mailboxes take turns. */
static comm_status_t disseminate(struct team *team, enum occasion occasion,
                                 uint64_t known[MAILBOX_VALUES]) {
    team->epoch++;
    size_t index = (size_t)team->id * MAX_ROUNDS * 2 + team->epoch % 2;
    for (int32_t distance = 1; distance < team->size; distance *= 2, index += 2) {
        const int32_t from = team_locale(team, (team->rank - distance + team->size) % team->size);
        cm_signal_send(team_locale(team, (team->rank + distance) % team->size), index, team->epoch,
                       known);
        struct round round = {team, cm_signal_mailbox(index)};
        cm_wait(&(const struct wait){.done = is_over,
                                     .context = &round,
                                     .nearby = cm_settings.shared_memory && job_on_this_node(from),
                                     .limit_ns = cm_settings.timeout_ns});
        if (!has_arrived(&round)) {
            return give_up(team, occasion, from);
        }
        for (size_t i = 0; i < MAILBOX_VALUES; i++) {
            known[i] = larger(known[i], round.mailbox->values[i]);
        }
    }
    return COMM_OK;
}

static comm_status_t verdict(enum occasion occasion, const uint64_t known[MAILBOX_VALUES]) {
    if (known[FAILURE] != 0) {
        const comm_status_t status = -(comm_status_t)(known[FAILURE] >> 32);
        return EXPLAIN(status, "%s failed on locale %d (%s); see that locale's message",
                       occasions[occasion], (int32_t)(known[FAILURE] & INT32_MAX),
                       communication_strerror(status));
    }
    const uint64_t other =
        known[HIGHEST_OCCASION] != occasion ? known[HIGHEST_OCCASION] : ~known[LOWEST_OCCASION];
    if (other != occasion) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s met %s on another locale; make the same collective calls in the same "
                       "order everywhere",
                       occasions[occasion], other < COUNT_OF(occasions) ? occasions[other] : "?");
    }
    return COMM_OK;
}

comm_status_t cm_agree(struct team *team, enum occasion occasion, comm_status_t own,
                       uint64_t values[AGREED_VALUES]) {
    if (team->broken != COMM_OK) {
        return lost_member(team) >= 0
                   ? give_up(team, occasion, -1)
                   : EXPLAIN(team->broken, "an earlier collective call timed out, so the team's "
                                           "members are out of step; end the job");
    }
    uint64_t known[MAILBOX_VALUES] = {occasion, ~(uint64_t)occasion};
    /* Waiting runs other operations on this thread, and they have reasons of their own. */
    char reason[REASON_BYTES];
    if (own != COMM_OK) {
        known[FAILURE] = (uint64_t)-own << 32 | (uint64_t)cm_job.here;
        memcpy(reason, cm_reason(), sizeof reason);
    }
    if (values != NULL) {
        memcpy(&known[FIRST_VALUE], values, AGREED_VALUES * sizeof *values);
    }
    const comm_status_t status = disseminate(team, occasion, known);
    if (values != NULL) {
        memcpy(values, &known[FIRST_VALUE], AGREED_VALUES * sizeof *values);
    }
    /* What follows a barrier is often computation here, and requests from the others. */
    cm_progress_rouse_rarely();
    if (own != COMM_OK) {
        return EXPLAIN(own, "%s", reason);
    }
    return status != COMM_OK ? status : verdict(occasion, known);
}

comm_status_t communication_barrier(comm_team_t id, const char *file, int32_t line) {
    const struct site site = {file, line};
    struct team *team = NULL;
    const comm_status_t refusal = cm_team_find(id, &team);
    if (refusal != COMM_OK) {
        return cm_report(site, refusal);
    }
    const comm_status_t released = cm_fence();
    const comm_status_t met = cm_report(site, cm_agree(team, OCCASION_BARRIER, COMM_OK, NULL));
    return met != COMM_OK ? met : released;
}
