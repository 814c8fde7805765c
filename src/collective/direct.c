/* Collectives that read and write the members' own buffers, which saves copying through the board.
 * Between two meetings, each byte of a destination has one writer.
 *
 * Buffers from comm_alloc are mapped. Other host memory can only be borrowed, by asking the system
 * to copy it. That is often forbidden, so any refusal makes all start again on the board. */
#include "collective/planners.h"

#include "base/job.h"
#include "base/process.h"
#include "base/settings.h"
#include "collective/group.h"
#include "memory/holding.h"
#include "memory/segment.h"

#include <communication/detail/inline.h>

#include <errno.h>
#include <sys/uio.h>

/* What is reduced at a time, so that it is still in the cache for the next operand and the copies.
 */
#define BLOCK_BYTES (32 * KIB)
/* From here the root of a broadcast does its part of the copying. */
#define SHARED_BROADCAST_BYTES (32 * KIB)

/* From here borrowing is worth its system calls. */
#define BORROWED_BYTES (32 * KIB)

/* In rising order, so that the worst of all members is the least. */
enum access {
    ACCESS_NONE,
    ACCESS_BORROWED,
    ACCESS_MAPPED
};

/* How borrowing went. The worst is the largest. */
enum outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_FORBIDDEN
};

/* A member's buffers. One that it does not have, or that nobody else touches, is empty. */
struct buffers {
    struct view src;
    struct view dst;
    /* If they can be mapped. */
    uint64_t global_src;
    uint64_t global_dst;
    enum access access;
    bool any_on_gpu;
};

_Static_assert(sizeof(struct buffers) <= NOTE_BYTES, "they fit in a note");

static bool find_global(struct view view, uint64_t *global) {
    if (view.bytes == 0) {
        return true;
    }
    const struct holding *const chunk = cm_holding_chunk_at(view.address);
    if (chunk == NULL || view.bytes > (uintptr_t)chunk->address + chunk->bytes - view.address) {
        return false;
    }
    *global = communication_address_make((uint64_t)cm_job.here,
                                         chunk->offset + view.address - (uintptr_t)chunk->address);
    return true;
}

static struct buffers own_buffers(const struct collective *collective) {
    const struct call *const call = &collective->call;
    const bool written_by_others = call->occasion == OCCASION_BROADCAST ||
                                   call->occasion == OCCASION_REDUCE ||
                                   call->occasion == OCCASION_ALL_REDUCE;
    struct buffers buffers = {.src = call->src,
                              .dst = written_by_others ? call->dst : (struct view){.device = -1},
                              .any_on_gpu = collective->indirect};
    const bool overwrites_operands = call->occasion == OCCASION_REDUCE_SCATTER &&
                                     call->dst.address - call->src.address < call->src.bytes;
    /* After a timeout nobody may touch the buffers, which this member could not see to. */
    if (collective->operation.status == COMM_OK && cm_settings.timeout_ns == 0 &&
        !overwrites_operands && !collective->for_deputy) {
        buffers.access = find_global(buffers.src, &buffers.global_src) &&
                                 find_global(buffers.dst, &buffers.global_dst)
                             ? ACCESS_MAPPED
                             : ACCESS_BORROWED;
    }
    return buffers;
}

/* Where several members read the same data, one copy to the board serves them all, and is faster.
 */
static bool is_worth_borrowing(const struct collective *collective) {
    const struct call *const call = &collective->call;
    return !collective->team->cannot_borrow && call->bytes >= BORROWED_BYTES &&
           (call->occasion == OCCASION_ALL_TO_ALL ||
            (collective->team->size == 2 &&
             (call->occasion == OCCASION_BROADCAST || call->occasion == OCCASION_ALL_GATHER)));
}

void cm_direct_borrow(struct collective *collective, const struct step *step) {
    const int32_t locale = collective->team->mates[step->data.right].locale;
    const pid_t process = cm_job.members[locale].pid;
    const struct iovec dst = {(void *)step->data.dst, step->data.bytes};
    const struct iovec src = {(void *)step->data.left, step->data.bytes};
    if (collective->tally[0] != OUTCOME_DONE) {
        return;
    }
    /* Having mapped its segment shows that the process id means that locale here. */
    if (cm_segment_control(locale) == NULL) {
        collective->tally[0] = OUTCOME_FORBIDDEN;
        return;
    }
    const ssize_t moved = step->kind == STEP_READ ? process_vm_readv(process, &dst, 1, &src, 1, 0)
                                                  : process_vm_writev(process, &src, 1, &dst, 1, 0);
    if (moved != (ssize_t)step->data.bytes) {
        collective->tally[0] = moved >= 0 || errno == EFAULT ? OUTCOME_FAILED : OUTCOME_FORBIDDEN;
    }
}

/* A move with one end in a member's buffers. */
static void move_with(struct collective *collective, int32_t member, enum step_kind kind,
                      uintptr_t dst, uintptr_t src, size_t bytes) {
    if (!collective->borrowing || member == collective->team->rank) {
        plan_move(collective, dst, src, bytes);
    } else if (bytes > 0) {
        plan_data(collective, kind, dst, src, (uintptr_t)member, bytes);
    }
}

static size_t block_bytes(const struct collective *collective) {
    return collective->indirect ? SIZE_MAX : BLOCK_BYTES;
}

/* The operand of `first` may be the destination. */
static void fold(struct collective *collective, uintptr_t dst, int32_t first, struct stretch part) {
    const struct team *const team = collective->team;
    uintptr_t sum = team->sources[first].address + part.start;
    for (int32_t member = 0; member < team->size; member++) {
        if (member != first) {
            plan_combine(collective, dst, sum, team->sources[member].address + part.start,
                         part.bytes);
            sum = dst;
        }
    }
}

static void reduce_part(struct collective *collective, struct stretch part) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const int32_t holder = call->occasion == OCCASION_REDUCE ? call->root : team->rank;
    for (size_t done = 0; done < part.bytes;) {
        const struct stretch block = stretch_within(part, done, block_bytes(collective));
        const uintptr_t result = team->destinations[holder].address + block.start;
        fold(collective, result, holder, block);
        for (int32_t i = 1; call->occasion == OCCASION_ALL_REDUCE && i < team->size; i++) {
            plan_move(collective,
                      team->destinations[(team->rank + i) % team->size].address + block.start,
                      result, block.bytes);
        }
        done += block.bytes;
    }
}

static void reduce_share(struct collective *collective, struct stretch part) {
    const struct call *const call = &collective->call;
    const int32_t rank = collective->team->rank;
    for (size_t done = 0; done < part.bytes;) {
        const struct stretch block = stretch_within(part, done, block_bytes(collective));
        fold(collective, call->dst.address + block.start, rank,
             (struct stretch){(size_t)rank * call->bytes + block.start, block.bytes});
        done += block.bytes;
    }
}

/* The root writes the first slice to all, while each reads the rest. */
static void broadcast_part(struct collective *collective, struct stretch part) {
    const struct team *const team = collective->team;
    const int32_t root = collective->call.root;
    const uintptr_t src = team->destinations[root].address + part.start;
    const bool on_gpu = collective->call.dst.device >= 0;
    const size_t pushed = part.bytes >= SHARED_BROADCAST_BYTES && !on_gpu
                              ? stretch_slice(part.bytes, team->size, 0).bytes
                              : 0;
    for (int32_t member = 0; team->rank == root && member < team->size; member++) {
        move_with(collective, member, STEP_WRITE, team->destinations[member].address + part.start,
                  src, pushed);
    }
    move_with(collective, root, STEP_READ,
              team->destinations[team->rank].address + part.start + pushed, src + pushed,
              part.bytes - pushed);
}

static void collect_part(struct collective *collective, struct stretch part) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const size_t skip =
        call->occasion == OCCASION_ALL_TO_ALL ? (size_t)team->rank * call->bytes : 0;
    for (int32_t i = 0; i < team->size; i++) {
        const int32_t member = (team->rank + i) % team->size;
        move_with(collective, member, STEP_READ,
                  call->dst.address + (size_t)member * call->bytes + part.start,
                  team->sources[member].address + skip + part.start, part.bytes);
    }
}

static void review_borrowing(struct collective *collective) {
    collective->team->cannot_borrow |= collective->tally[0] == OUTCOME_FORBIDDEN;
    collective->lent = false;
    collective->planned = 0;
    collective->plan = collective->tally[0] != OUTCOME_DONE ? collective->sequel : NULL;
}

static void plan_last_meeting(struct collective *collective) {
    const uintptr_t outcome = (uintptr_t)collective->tally;
    if (collective->borrowing) {
        collective->loop = cm_reduction_loop(COMM_TYPE_UINT64, COMM_MAX);
        collective->plan = review_borrowing;
    }
    cm_group_reduce(collective, outcome, outcome, collective->borrowing ? sizeof(uint64_t) : 0,
                    EVERY_MEMBER);
}

/* Members may cut the work differently, but for a broadcast's: none waits until the end. */
static void work(struct collective *collective) {
    const struct team *const team = collective->team;
    const enum occasion occasion = collective->call.occasion;
    const bool sliced = occasion == OCCASION_REDUCE || occasion == OCCASION_ALL_REDUCE;
    const struct stretch own = sliced
                                   ? stretch_slice(collective->call.bytes, team->size, team->rank)
                                   : (struct stretch){0, collective->call.bytes};
    size_t at = 0;
    const size_t bytes = plan_next_chunk(
        collective, own.bytes, collective->call.dst.device >= 0 ? SIZE_MAX : CHUNK_BYTES, &at);
    const struct stretch part = {own.start + at, bytes};
    if (sliced) {
        reduce_part(collective, part);
    } else if (occasion == OCCASION_REDUCE_SCATTER) {
        reduce_share(collective, part);
    } else if (occasion == OCCASION_BROADCAST) {
        broadcast_part(collective, part);
    } else {
        collect_part(collective, part);
    }
    if (collective->plan == NULL) {
        plan_last_meeting(collective);
    }
}

static void map_view(struct collective *collective, struct view *view, uint64_t global) {
    uintptr_t address = 0;
    *view = (struct view){global, view->bytes, -1};
    if (view->bytes == 0) {
        return;
    }
    if (communication_inline_resolve(view->address, view->bytes, &address)) {
        view->address = address;
    } else {
        plan_step(collective, STEP_RESOLVE)->view = view;
        plan_step(collective, STEP_AWAIT)->view = view;
    }
}

static const struct buffers *buffers_of(const struct board *board, int32_t member) {
    return (const void *)board_place(board, (struct round){board->planned, false}, member);
}

static bool is_in(struct view view, bool gpu_memory) {
    return view.bytes == 0 || (view.device >= 0) == gpu_memory;
}

/* Host and GPU buffers are not mixed, or members without a GPU would have to start its runtime. */
static enum access common_access(const struct collective *collective) {
    const struct board *const board = &collective->team->board;
    const bool on_gpu = buffers_of(board, 0)->any_on_gpu;
    enum access access = collective->label.fault == 0 ? ACCESS_MAPPED : ACCESS_NONE;
    for (int32_t member = 0; member < board->size; member++) {
        const struct buffers *const buffers = buffers_of(board, member);
        const bool alike = buffers->any_on_gpu == on_gpu && is_in(buffers->src, on_gpu) &&
                           is_in(buffers->dst, on_gpu);
        access = (enum access)smaller(access, alike ? buffers->access : ACCESS_NONE);
    }
    return access != ACCESS_BORROWED || (!on_gpu && is_worth_borrowing(collective)) ? access
                                                                                    : ACCESS_NONE;
}

static void choose(struct collective *collective) {
    struct team *const team = collective->team;
    const enum access access = common_access(collective);
    collective->mapping = access == ACCESS_MAPPED;
    collective->borrowing = access == ACCESS_BORROWED;
    collective->lent = access != ACCESS_NONE;
    for (int32_t member = 0; access != ACCESS_NONE && member < team->size; member++) {
        const struct buffers *const buffers = buffers_of(&team->board, member);
        team->sources[member] = buffers->src;
        team->destinations[member] = buffers->dst;
        if (collective->mapping && member != team->rank) {
            map_view(collective, &team->sources[member], buffers->global_src);
            map_view(collective, &team->destinations[member], buffers->global_dst);
        }
    }
    plan_leave(collective, (struct round){team->board.planned, false});
    collective->plan = access != ACCESS_NONE          ? work
                       : collective->label.fault == 0 ? collective->sequel
                                                      : NULL;
}

static void show_buffers(struct collective *collective) {
    struct board *const board = &collective->team->board;
    const struct round round = {board->planned, false};
    const struct buffers own = own_buffers(collective);
    *(struct buffers *)board_place(board, round, board->member) = own;
    collective->lent = own.access != ACCESS_NONE;
    plan_post(collective, round);
    plan_meet(collective, round, board->others);
    collective->plan = choose;
}

static bool has_gone(const struct team *team, int32_t member) {
    const int32_t locale = team->mates[team_neighbour(team, member)].locale;
    /* The acquire pairs with the release that follows that member's last access. */
    return (atomic_load_explicit(&team->board.memory->withdrawn, memory_order_acquire) >> member &
            1) != 0 ||
           (job_has_lost(locale) && cm_process_has_ended(cm_job.members[locale].pid));
}

/* If a note of the first meeting will never come, nobody starts. After that meeting each member
 * works without waiting for another, and its next note says that it has finished. */
bool cm_direct_is_deserted(const struct collective *collective, uint64_t round) {
    const struct team *const team = collective->team;
    const bool has_started = collective->mapping || collective->borrowing;
    bool any_deserter = false;
    for (uint32_t members = team->board.others; members != 0; members &= members - 1) {
        const int32_t member = __builtin_ctz(members);
        /* In this order, since it may post and then die. */
        const bool gone = has_gone(team, member);
        if (!board_has_notes(&team->board, round, UINT32_C(1) << member)) {
            if (!gone && has_started) {
                return false;
            }
            any_deserter |= gone;
        }
    }
    return any_deserter;
}

void cm_plan_direct(struct collective *collective) {
    plan_claim(collective, board_next_round(&collective->team->board, sizeof(struct buffers)));
    collective->plan = show_buffers;
}
