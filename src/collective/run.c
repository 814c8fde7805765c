/* Running a collective: by its caller, or as a task of the engine. */
#include "collective/collective.h"
#include "collective/compare.h"

#include "base/job.h"
#include "base/reserve.h"
#include "base/settings.h"
#include "collective/plan.h"
#include "collective/planners.h"
#include "collective/turns.h"
#include "completion/fence.h"
#include "completion/handles.h"
#include "completion/progress.h"
#include "completion/wait.h"

#include <stdlib.h>

/* Looks at the board before the waiting loop, each of whose turns also reads the clock. */
#define QUICK_LOOKS 512
/* What a task moves before it lets others run, and what the call that starts it does. */
#define TASK_BYTES (512 * KIB)
#define START_BYTES (4 * KIB)
/* A member that has not taken our data may only be waiting for the same absentee. It gets this long
 * to give up too, and so let go of the data, before it counts as lost. */
#define GRACE_NS SECOND

void cm_collective_fail(struct collective *collective, comm_status_t status) {
    cm_operation_fail(&collective->operation, status);
    label_add_fault(&collective->label, cm_fault_of(status));
}

static int32_t lost_member(const struct team *team) {
    const bool any = job_any_lost();
    for (int32_t rank = 0; any && rank < team->size; rank++) {
        if (job_has_lost(team->mates[rank].locale)) {
            return team->mates[rank].locale;
        }
    }
    return -1;
}

static const struct step *next_step(const struct collective *collective) {
    return &collective->team->steps[collective->step];
}

static bool waits_on_board(const struct collective *collective) {
    return next_step(collective)->kind == STEP_MEET || next_step(collective)->kind == STEP_CLAIM;
}

/* Other waits are for this locale's own operations, which end by themselves. */
static bool waits_for_members(const struct collective *collective) {
    return next_step(collective)->kind != STEP_AWAIT && next_step(collective)->kind != STEP_RELEASE;
}

static int32_t awaited_rank(const struct collective *collective) {
    const struct team *const team = collective->team;
    const struct step *const step = next_step(collective);
    if (step->kind == STEP_EXCHANGE) {
        return step->passage.to;
    }
    if (step->kind == STEP_SETTLE) {
        return team->exchange.expecting || team->exchange.accepting ? team->exchange.passage.from
                                                                    : team->exchange.passage.to;
    }
    for (int32_t member = 0; member < team->board.size; member++) {
        const uint32_t bit = UINT32_C(1) << member;
        if (step->kind == STEP_MEET
                ? !board_has_notes(&team->board, step->board.round, step->board.members & bit)
                : atomic_load_explicit(&team->board.memory->desks[member].left,
                                       memory_order_relaxed) < step->board.round) {
            return team_neighbour(team, member);
        }
    }
    return team->rank;
}

static comm_status_t explain_loss(int32_t locale) {
    cm_engine_lock();
    const comm_status_t status = cm_network_explain_loss(locale);
    cm_engine_unlock();
    return status;
}

static uint64_t patience_of(const struct collective *collective) {
    return collective->abandoned && collective->team->broken == COMM_ERR_TIMEOUT
               ? smaller(cm_settings.timeout_ns, GRACE_NS)
               : cm_settings.timeout_ns;
}

/* All that is left to do is to wait until the network has let go of the buffers. */
static void give_up(struct collective *collective, bool timed_out) {
    struct team *const team = collective->team;
    cm_engine_lock();
    if (!collective->abandoned) {
        const int32_t lost = lost_member(team);
        const int32_t awaited = awaited_rank(collective);
        team->broken =
            lost >= 0
                ? cm_network_explain_loss(lost)
                : EXPLAIN(COMM_ERR_TIMEOUT,
                          "%s waited %g s for locale %d, or for one that it waits for; check that "
                          "every member makes the call, or raise COMM_TIMEOUT",
                          cm_occasion_name(collective->call.occasion),
                          (double)cm_settings.timeout_ns / (double)SECOND,
                          team->mates[awaited != NOBODY ? awaited : team->rank].locale);
        cm_collective_fail(collective, team->broken);
    }
    cm_set_reason("it left a collective's data untaken for longer than COMM_TIMEOUT");
    cm_letters_abandon(team, timed_out && collective->abandoned);
    cm_engine_unlock();
    if (team->board.memory != NULL) {
        atomic_fetch_or_explicit(&team->board.memory->withdrawn, UINT32_C(1) << team->board.member,
                                 memory_order_release);
    }
    collective->abandoned = true;
    collective->plan = NULL;
    collective->step = 0;
    collective->steps = 0;
    plan_step(collective, STEP_SETTLE);
}

static bool is_hopeless(const struct collective *collective) {
    if (collective->abandoned || !waits_for_members(collective) ||
        lost_member(collective->team) < 0) {
        return false;
    }
    const struct step *const step = next_step(collective);
    return !collective->lent ||
           (step->kind == STEP_MEET && cm_direct_is_deserted(collective, step->board.round));
}

/* Asks the group to ring this locale's doorbell, or no longer to. */
static void announce(struct collective *collective, bool waiting) {
    const struct board *const board = &collective->team->board;
    if (waiting != collective->announced) {
        collective->announced = waiting;
        atomic_fetch_xor_explicit(&board->memory->waiting, UINT32_C(1) << board->member,
                                  memory_order_seq_cst);
    }
}

static uint32_t signature_of(const struct call *call) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t small =
        (uint64_t)(uint32_t)call->root << 32 | (uint32_t)call->type << 8 | (uint32_t)call->op;
    const uint64_t hash = ((call->bytes * odd ^ small) * odd ^ call->element_bytes) * odd;
    return (uint32_t)(hash >> (32 + OCCASION_BITS)) << OCCASION_BITS | call->occasion;
}

/* Every collective passes here with its arguments checked, before its first step. */
static void begin(struct collective *collective) {
    const struct team *const team = collective->team;
    collective->label.signature = signature_of(&collective->call);
    /* A member that only sends would never notice. It still takes part, which tells the others. */
    const int32_t lost = lost_member(team);
    if (lost >= 0) {
        cm_collective_fail(collective, explain_loss(lost));
    }
    if (team->broken != COMM_OK) {
        cm_collective_fail(collective,
                           EXPLAIN(team->broken, "an earlier collective call timed out, so the "
                                                 "team's members are out of step; end the job"));
        collective->plan = NULL;
    } else if (cm_settings.check) {
        cm_compare_first(collective);
    }
}

static void end(struct collective *collective) {
    if (collective->label.fault != 0 && collective->operation.status == COMM_OK) {
        const int32_t lost = lost_member(collective->team);
        cm_operation_fail(&collective->operation,
                          lost >= 0 ? explain_loss(lost) : cm_label_explain(collective->label));
    }
    if (collective->scratch != NULL) {
        cm_scratch_return(collective);
    }
    if (collective->call.dst_offsets != NULL) {
        free(collective->call.dst_offsets);
    }
}

/* ---- Blocking ---- */

static bool can_go_on(void *context) {
    return cm_step_is_ready(context) || is_hopeless(context);
}

static void await_step(struct collective *collective) {
    const bool on_board = waits_on_board(collective);
    for (unsigned looks = 0; on_board && !cm_job.oversubscribed && looks < QUICK_LOOKS; looks++) {
        cpu_pause();
        if (cm_step_is_ready(collective)) {
            return;
        }
    }
    announce(collective, on_board);
    const bool in_time = cm_wait(&(const struct wait){
        .done = can_go_on,
        .context = collective,
        .nearby = on_board || next_step(collective)->kind == STEP_AWAIT,
        .limit_ns = waits_for_members(collective) ? patience_of(collective) : 0});
    announce(collective, false);
    if (!cm_step_is_ready(collective)) {
        give_up(collective, !in_time);
    }
}

static comm_status_t await_team(struct team *team, enum occasion occasion) {
    comm_status_t status = COMM_OK;
    /* A deputy's call has its place already, and by finalize the streams have been drained. */
    if (cm_deputy.active || occasion == OCCASION_FINALIZE || team->broken != COMM_OK) {
        cm_team_await_pause(team);
    } else if (!team_turn_has_come(team, team->turns_given)) {
        status = cm_team_await_turn(team, team->turns_given);
    }
    return status == COMM_OK && team_is_occupied(team)
               ? cm_team_explain_occupied(cm_occasion_name(occasion))
               : status;
}

comm_status_t cm_collective_run(struct collective *collective) {
    struct team *const team = collective->team;
    const comm_status_t status = await_team(team, collective->call.occasion);
    if (status != COMM_OK) {
        cm_operation_fail(&collective->operation, status);
        end(collective);
        return cm_operation_result(&collective->operation);
    }
    atomic_store_explicit(&team->in_blocking_call, true, memory_order_relaxed);
    begin(collective);
    while (!cm_steps_take(collective, SIZE_MAX)) {
        await_step(collective);
    }
    end(collective);
    if (team->groups > 1 || collective->indirect) {
        cm_progress_hand_back();
    }
    atomic_store_explicit(&team->in_blocking_call, false, memory_order_release);
    return cm_operation_result(&collective->operation);
}

/* ---- Nonblocking ---- */

static struct collective *collective_of(struct task *task) {
    return CONTAINER_OF(task, struct collective, operation.task);
}

static void finish(struct collective *collective) {
    struct team *const team = collective->team;
    if (collective->call.occasion == OCCASION_BARRIER) {
        cm_acquire_all();
    }
    if (collective->turn == NO_TURN) {
        atomic_store_explicit(&team->in_blocking_call, false, memory_order_release);
        cm_operation_finish(&collective->operation);
        return;
    }
    STAILQ_REMOVE_HEAD(&team->queue, link);
    struct collective *const next = STAILQ_FIRST(&team->queue);
    if (next != NULL) {
        next->active_at = collective->active_at;
        cm_engine_poll(&next->operation.task);
    }
    cm_operation_finish(&collective->operation);
    /* Whoever sees this may free the team, but takes the lock to do so. */
    atomic_store_explicit(&team->first_queued, next != NULL ? next->turn : NO_TURN,
                          memory_order_release);
    cm_team_end_turn(team);
}

static void note_activity(struct collective *collective) {
    collective->active_at = cm_settings.timeout_ns != 0 ? clock_ns() : 0;
    collective->stalled_since = 0;
}

static bool has_timed_out(const struct collective *collective) {
    return cm_settings.timeout_ns != 0 &&
           clock_ns() - collective->active_at >= patience_of(collective);
}

static void advance(struct collective *collective, size_t bytes) {
    cm_engine_unlock();
    const bool ended = cm_steps_take(collective, bytes);
    announce(collective, !ended && waits_on_board(collective));
    if (ended) {
        end(collective);
    }
    note_activity(collective);
    cm_engine_lock();
    cm_engine_note_event();
    if (ended) {
        finish(collective);
    } else if (cm_step_is_ready(collective)) {
        cm_engine_poll(&collective->operation.task);
    } else {
        cm_engine_watch(&collective->operation.task);
    }
}

/* A program that only tests its handle makes no long wait, which the patrol would hear of. */
static void note_stall(struct collective *collective) {
    if (!job_any_lost()) {
        return;
    }
    const uint64_t now = clock_ns();
    if (collective->stalled_since == 0) {
        collective->stalled_since = collective->patrolled_at = now;
    } else if (now - collective->patrolled_at >= SECOND) {
        collective->patrolled_at = now;
        cm_engine_patrol(now - collective->stalled_since);
    }
}

static void attend(struct task *task) {
    struct collective *const collective = collective_of(task);
    if (!cm_step_is_ready(collective)) {
        const bool timed_out = waits_for_members(collective) && has_timed_out(collective);
        if (!timed_out && !is_hopeless(collective)) {
            note_stall(collective);
            cm_engine_watch(task);
            return;
        }
        cm_engine_unlock();
        give_up(collective, timed_out);
        cm_engine_lock();
    }
    advance(collective, TASK_BYTES);
}

/* Calls on streams may come before it, and a kernel's barrier may be under way. */
static bool may_begin(const struct collective *collective) {
    const struct team *const team = collective->team;
    return (collective->turn == NO_TURN ? team_is_paused(team)
                                        : team_turn_has_come(team, collective->turn)) &&
           !team_is_occupied(team);
}

static void take_turn(struct task *task) {
    struct collective *const collective = collective_of(task);
    struct team *const team = collective->team;
    if (team->broken == COMM_OK && !may_begin(collective)) {
        if (!has_timed_out(collective)) {
            cm_engine_watch(task);
            return;
        }
        team->broken = COMM_ERR_TIMEOUT;
    }
    if (collective->turn == NO_TURN) {
        atomic_store_explicit(&team->in_blocking_call, true, memory_order_relaxed);
    }
    task->run = attend;
    cm_engine_unlock();
    begin(collective);
    cm_engine_lock();
    advance(collective, START_BYTES);
}

static void enqueue(struct task *task) {
    struct collective *const collective = collective_of(task);
    struct team *const team = collective->team;
    task->run = take_turn;
    if (collective->turn != NO_TURN) {
        collective->turn = team->turns_given++;
        STAILQ_INSERT_TAIL(&team->queue, collective, link);
        if (STAILQ_FIRST(&team->queue) != collective) {
            return;
        }
        atomic_store_explicit(&team->first_queued, collective->turn, memory_order_relaxed);
    }
    note_activity(collective);
    take_turn(task);
}

static void discard(struct operation *operation) {
    free(operation->reason);
    free(operation);
}

static comm_status_t start_refused(struct collective *collective) {
    const comm_status_t status = cm_operation_result(&collective->operation);
    collective->operation.finished = discard;
    cm_engine_lock();
    KEEPING_REASON(enqueue(&collective->operation.task));
    cm_engine_unlock();
    return status;
}

comm_status_t cm_collective_start(struct collective *collective, struct site site) {
    /* Leaving would hang the others, and blocking could hang a caller that they wait for. */
    struct collective *const copy = VITAL(malloc(sizeof *copy));
    if (copy == NULL) {
        cm_fatal("no memory to start a nonblocking collective; ending the job");
    }
    *copy = *collective;
    copy->operation.task.run = enqueue;
    copy->operation.unfenced = true;
    copy->nonblocking = true;
    const comm_status_t status = copy->operation.status != COMM_OK
                                     ? start_refused(copy)
                                     : cm_handle_start(&copy->operation, site);
    cm_progress_hand_back();
    cm_progress_rouse_rarely();
    return status;
}
