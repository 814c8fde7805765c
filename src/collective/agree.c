/* Agreements and barriers, which are all-reduces of a few values and of none. */
#include "collective/agree.h"

#include "base/observer.h"
#include "collective/plan.h"
#include "collective/planners.h"
#include "completion/fence.h"
#include "completion/pending.h"
#include "completion/progress.h"

static struct collective meeting(struct team *team, enum occasion occasion) {
    return (struct collective){.team = team, .call.occasion = occasion, .plan = cm_plan_all_reduce};
}

comm_status_t cm_agree(struct team *team, enum occasion occasion, comm_status_t own,
                       uint64_t values[AGREED_VALUES]) {
    struct collective collective = meeting(team, occasion);
    if (values != NULL) {
        collective.call.bytes = AGREED_VALUES * sizeof *values;
        collective.call.dst = (struct view){(uintptr_t)values, collective.call.bytes, -1};
        collective.call.src = collective.call.dst;
        collective.loop = cm_reduction_loop(COMM_TYPE_UINT64, COMM_MAX);
    }
    if (own != COMM_OK) {
        cm_collective_fail(&collective, own);
    }
    const comm_status_t status = cm_collective_run(&collective);
    cm_acquire_all();
    /* What follows a barrier is often computation here, and requests from the others. */
    cm_progress_rouse_rarely();
    return status;
}

comm_status_t communication_barrier(comm_team_t id, const char *file, int32_t line) {
    OBSERVE(barrier, id, file, line);
    const struct site site = {file, line};
    struct team *team = NULL;
    const comm_status_t refusal = cm_team_find(id, &team);
    if (refusal != COMM_OK) {
        return cm_report(site, refusal);
    }
    const comm_status_t released = cm_fence();
    const comm_status_t met = cm_agree(team, OCCASION_BARRIER, COMM_OK, NULL);
    return met != COMM_OK ? cm_report(site, met) : released;
}

static void plan_release(struct collective *collective) {
    plan_step(collective, STEP_RELEASE)->ticket = collective->tally[0];
    collective->plan = cm_plan_all_reduce;
}

static comm_status_t start_barrier(comm_team_t id, bool for_kernel, struct site site) {
    struct team *team = NULL;
    const comm_status_t refusal = cm_team_find(id, &team);
    if (refusal != COMM_OK) {
        return cm_report(site, refusal);
    }
    struct collective collective = meeting(team, OCCASION_BARRIER);
    if (for_kernel) {
        collective.turn = NO_TURN;
    } else {
        cm_send_all();
        collective.tally[0] = cm_pending_horizon();
        collective.plan = plan_release;
    }
    return cm_report(site, cm_collective_start(&collective, site));
}

comm_status_t cm_barrier_start_for_kernel(comm_team_t team, struct site site) {
    return start_barrier(team, true, site);
}

comm_status_t communication_barrier_start(comm_team_t team, const char *file, int32_t line) {
    OBSERVE(barrier_start, team, file, line);
    return start_barrier(team, false, (struct site){file, line});
}
