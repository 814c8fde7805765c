/* Taking steps. All of this runs without the engine's lock. */
#include "collective/collective.h"

#include "collective/plan.h"
#include "collective/planners.h"
#include "collective/rounding.h"
#include "collective/workbench.h"
#include "completion/pending.h"
#include "memory/segment.h"

#include <communication/detail/inline.h>

static bool is_ready(struct collective *collective, const struct step *step) {
    struct team *const team = collective->team;
    switch (step->kind) {
    case STEP_MEET:
        return board_has_notes(&team->board, step->board.round, step->board.members);
    case STEP_CLAIM:
        return board_has_been_left(&team->board, step->board.round);
    case STEP_EXCHANGE:
        return step->passage.to == NOBODY ||
               correspondence_has_room(&team->mates[step->passage.to].letters);
    case STEP_SETTLE:
        return atomic_load_explicit(&team->exchange.busy, memory_order_acquire) == 0;
    case STEP_AWAIT:
        return collective->awaited == NULL ||
               atomic_load_explicit(&collective->awaited->done, memory_order_acquire);
    case STEP_RELEASE:
        return cm_pending_passed(NULL, step->ticket);
    default:
        return true;
    }
}

bool cm_step_is_ready(struct collective *collective) {
    return is_ready(collective, &collective->team->steps[collective->step]);
}

static void ring(const struct team *team, uint32_t members) {
    for (; members != 0; members &= members - 1) {
        const int32_t rank = team_neighbour(team, __builtin_ctz(members));
        struct control *const control = cm_segment_control(team->mates[rank].locale);
        if (control != NULL) {
            doorbell_ring(&control->doorbell);
        }
    }
}

/* It takes no fence to see who may sleep: a member says so 200 us before, and goes on looking. Were
 * the store to stay unseen for that long, the sleep would still end by the clock. */
static inline void publish(const struct team *team, _Atomic(uint64_t) *word, uint64_t round) {
    atomic_store_explicit(word, round, memory_order_release);
    const uint32_t waiting =
        atomic_load_explicit(&team->board.memory->waiting, memory_order_relaxed);
    if (waiting != 0) {
        ring(team, waiting & team->board.others);
    }
}

static void meet(struct collective *collective, uint64_t round, uint32_t members) {
    struct board *const board = &collective->team->board;
    if (members == board->others) {
        board->left_by_all = larger(board->left_by_all, round - 1);
    }
    for (; members != 0; members &= members - 1) {
        label_merge(&collective->label, board_note(board, round, __builtin_ctz(members))->label);
    }
}

static struct end end_of(const struct collective *collective, uintptr_t address) {
    const int device = cm_plan_device(collective, address);
    return communication_address_is_global(address)
               ? cm_end_global(address)
               : (struct end){device >= 0 ? END_GPU : END_HOST, device, (char *)address, NULL};
}

static void start_in_engine(struct collective *collective, const struct step *step) {
    struct transfer *const transfer = &collective->team->transfer;
    collective->awaited = collective->label.fault == 0 ? &transfer->operation : NULL;
    if (collective->awaited == NULL) {
        return;
    }
    if (step->kind == STEP_KERNEL) {
        collective->awaited = cm_workbench_prepare(collective, step);
    } else if (step->kind == STEP_RESOLVE) {
        const struct end end = cm_end_global(step->view->address);
        cm_transfer_prepare(transfer, end, end, step->view->bytes);
        transfer->resolve_only = true;
    } else {
        cm_transfer_prepare(transfer, end_of(collective, step->data.dst),
                            end_of(collective, step->data.left), step->data.bytes);
    }
    cm_engine_lock();
    collective->awaited->task.run(&collective->awaited->task);
    cm_engine_unlock();
}

static void take_result(struct collective *collective, struct view *resolved) {
    struct transfer *const transfer = &collective->team->transfer;
    if (collective->awaited == NULL) {
        return;
    }
    const comm_status_t status = cm_operation_result(collective->awaited);
    if (status != COMM_OK) {
        cm_collective_fail(collective, status);
    } else if (resolved != NULL) {
        resolved->address = (uintptr_t)transfer->src.address;
        resolved->device = transfer->src.kind == END_GPU ? transfer->src.device : -1;
        collective->indirect |= transfer->src.kind != END_HOST;
    }
}

/* Returns how many bytes it has moved. */
static inline size_t work_on_host(const struct collective *collective, const struct step *step) {
    const struct call *const call = &collective->call;
    if (collective->label.fault != 0) {
        return 0;
    }
    if (step->kind == STEP_MOVE) {
        communication_inline_move(step->data.dst, step->data.left, step->data.bytes);
    } else if (step->kind == STEP_COMBINE) {
        collective->loop((void *)step->data.dst, (const void *)step->data.left,
                         (const void *)step->data.right, step->data.bytes);
    } else {
        cm_reduction_fill(call->type, call->op, (void *)step->data.dst, step->data.bytes);
    }
    return step->data.bytes;
}

static inline size_t take(struct collective *collective, const struct step *step) {
    struct team *const team = collective->team;
    struct board *const board = &team->board;
    switch (step->kind) {
    case STEP_MOVE:
    case STEP_COMBINE:
    case STEP_FILL:
        return work_on_host(collective, step);
    case STEP_EXPAND:
        cm_workbench_expand(collective);
        break;
    case STEP_TRANSFER:
    case STEP_KERNEL:
    case STEP_RESOLVE:
        start_in_engine(collective, step);
        break;
    case STEP_READ:
    case STEP_WRITE:
        cm_direct_borrow(collective, step);
        return step->data.bytes;
    case STEP_AWAIT:
        take_result(collective, step->view);
        break;
    case STEP_POST: {
        struct note *const note = board_note(board, step->board.round, board->member);
        note->label = collective->label;
        publish(team, &note->stamp, step->board.round);
        break;
    }
    case STEP_MEET:
        meet(collective, step->board.round, step->board.members);
        break;
    case STEP_LEAVE:
        publish(team, &board->memory->desks[board->member].left, step->board.round);
        break;
    case STEP_EXCHANGE:
        cm_engine_lock();
        cm_letters_exchange(team, &step->passage, collective->label);
        cm_engine_unlock();
        return (size_t)step->passage.src_bytes + step->passage.dst_bytes;
    case STEP_SETTLE:
        label_add_fault(&collective->label, team->exchange.label.fault);
        break;
    case STEP_CLAIM:
    case STEP_RELEASE:
        break;
    }
    return 0;
}

static bool take_steps(struct collective *collective, size_t bytes) {
    for (size_t moved = 0;;) {
        if (collective->step == collective->steps) {
            if (collective->plan == NULL) {
                return true;
            }
            collective->step = 0;
            collective->steps = 0;
            collective->plan(collective);
            continue;
        }
        const struct step *const step = &collective->team->steps[collective->step];
        if (moved > bytes || !is_ready(collective, step)) {
            return false;
        }
        moved += take(collective, step);
        collective->step++;
    }
}

bool cm_steps_take(struct collective *collective, size_t bytes) {
    const uint64_t modes = collective->call.type != 0 ? rounding_get() : ROUNDING_DEFAULT;
    const bool unusual = (modes & ~ROUNDING_FLAGS) != ROUNDING_DEFAULT;
    if (unusual) {
        rounding_set(ROUNDING_DEFAULT);
    }
    const bool ended = take_steps(collective, bytes);
    if (unusual) {
        rounding_set(modes);
    }
    return ended;
}
