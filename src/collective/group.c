#include "collective/group.h"

/* Up to here it is faster for a member to reduce everything than to meet a second time. */
#define WHOLE_BYTES (2 * KIB)

/* Cuts a broadcast so that the readers work while the sender still does. */
static size_t pipeline_piece(size_t bytes) {
    return smaller(larger(round_up(bytes / TRAYS, 4 * KIB), 8 * KIB), TRAY_BYTES);
}

/* For a result that one member computes: its own operand comes first, so `dst` may be that. */
static void fold_others(struct collective *collective, uintptr_t dst, uintptr_t own,
                        struct round round, struct stretch part) {
    const struct board *const board = &collective->team->board;
    for (int32_t member = 0; member < board->size; member++) {
        if (member != board->member) {
            plan_combine(collective, dst, own, board_place(board, round, member) + part.start,
                         part.bytes);
            own = dst;
        }
    }
}

/* For a result that several compute: all take the first `count` members in one order. Each has
 * posted, and reads its own buffer only before `dst`, which may be that, is written. */
static void fold_in_order(struct collective *collective, uintptr_t dst, uintptr_t own,
                          struct round round, int32_t count, size_t bytes) {
    const struct board *const board = &collective->team->board;
    uintptr_t sum = board->member == 0 ? own : board_place(board, round, 0);
    for (int32_t member = 1; member < count; member++) {
        plan_combine(collective, dst, sum,
                     member == 1 && board->member == 1 ? own : board_place(board, round, member),
                     bytes);
        sum = dst;
    }
    plan_move(collective, dst, sum, bytes);
}

static void reduce_whole(struct collective *collective, uintptr_t dst, uintptr_t src, size_t bytes,
                         int32_t receiver) {
    struct board *const board = &collective->team->board;
    const struct round round = board_next_round(board, bytes);
    if (receiver == EVERY_MEMBER) {
        plan_offer(collective, round, src, bytes);
        plan_meet(collective, round, board->others);
        fold_in_order(collective, dst, src, round, bytes > 0 ? board->size : 0, bytes);
    } else if (receiver == board->member) {
        plan_meet(collective, round, board->others);
        fold_others(collective, dst, src, round, (struct stretch){0, bytes});
    } else {
        plan_offer(collective, round, src, bytes);
    }
    plan_leave(collective, round);
}

/* Each member reduces one slice, and the receivers collect them. */
static void reduce_in_slices(struct collective *collective, uintptr_t dst, uintptr_t src,
                             size_t bytes, int32_t receiver) {
    struct board *const board = &collective->team->board;
    const bool receives = receiver == EVERY_MEMBER || receiver == board->member;
    const struct stretch own = stretch_slice(bytes, board->size, board->member);
    const size_t after = own.start + own.bytes;
    const struct round operands = board_next_round(board, TRAY_BYTES);
    const uintptr_t tray = plan_claim(collective, operands);
    plan_move(collective, tray, src, own.start);
    plan_move(collective, tray + after, src + after, bytes - after);
    plan_post(collective, operands);
    plan_meet(collective, operands, board->others);

    const struct round results = board_next_round(board, TRAY_BYTES);
    const uintptr_t place = plan_claim(collective, results);
    const uintptr_t result = receives ? dst + own.start : place;
    fold_others(collective, result, src + own.start, operands, own);
    plan_move(collective, place, result, receiver != board->member ? own.bytes : 0);
    plan_leave(collective, operands);
    plan_post(collective, results);
    if (receives) {
        plan_meet(collective, results, board->others);
    }
    for (int32_t i = 1; receives && i < board->size; i++) {
        const int32_t member = (board->member + i) % board->size;
        const struct stretch slice = stretch_slice(bytes, board->size, member);
        plan_move(collective, dst + slice.start, board_place(board, results, member), slice.bytes);
    }
    plan_leave(collective, results);
}

void cm_group_reduce(struct collective *collective, uintptr_t dst, uintptr_t src, size_t bytes,
                     int32_t receiver) {
    const int32_t size = collective->team->board.size;
    if (size == 1) {
        plan_move(collective, dst, src, bytes);
        return;
    }
    size_t done = 0;
    do {
        const size_t piece = smaller(bytes - done, TRAY_BYTES);
        if (size == 2 || piece <= WHOLE_BYTES) {
            reduce_whole(collective, dst + done, src + done, piece, receiver);
        } else {
            reduce_in_slices(collective, dst + done, src + done, piece, receiver);
        }
        done += piece;
    } while (done < bytes);
}

void cm_group_broadcast(struct collective *collective, uintptr_t buffer, size_t bytes,
                        int32_t sender) {
    struct board *const board = &collective->team->board;
    if (board->size == 1) {
        return;
    }
    size_t done = 0;
    do {
        const size_t piece = smaller(bytes - done, pipeline_piece(bytes));
        const struct round round = board_next_round(board, piece);
        if (sender == board->member) {
            plan_offer(collective, round, buffer + done, piece);
        } else {
            plan_meet(collective, round, UINT32_C(1) << sender);
            plan_move(collective, buffer + done, board_place(board, round, sender), piece);
        }
        plan_leave(collective, round);
        done += piece;
    } while (done < bytes);
}

void cm_group_scan(struct collective *collective, uintptr_t dst, uintptr_t total, uintptr_t src,
                   size_t bytes) {
    struct board *const board = &collective->team->board;
    size_t done = 0;
    do {
        const size_t piece = smaller(bytes - done, TRAY_BYTES);
        const struct round round = board_next_round(board, piece);
        plan_offer(collective, round, src + done, piece);
        if (board->member > 0) {
            plan_meet(collective, round, members_below(board->member));
            fold_in_order(collective, dst + done, 0, round, board->member, piece);
        }
        if (board->member == board->size - 1 && total != 0) {
            plan_combine(collective, total + done, dst + done,
                         board_place(board, round, board->member), piece);
        }
        plan_leave(collective, round);
        done += piece;
    } while (done < bytes);
}

void cm_group_gather(struct collective *collective, uintptr_t dst, const struct stretch stretches[],
                     uintptr_t src, int32_t receiver) {
    struct board *const board = &collective->team->board;
    const bool receives = receiver == EVERY_MEMBER || receiver == board->member;
    size_t longest = 0;
    for (int32_t member = 0; member < board->size; member++) {
        longest = larger(longest, stretches[member].bytes);
    }
    for (size_t done = 0; board->size > 1 && (done == 0 || done < longest); done += TRAY_BYTES) {
        const struct round round = board_next_round(board, longest - done);
        if (receiver != board->member) {
            plan_offer(collective, round, src + done,
                       stretch_within(stretches[board->member], done, TRAY_BYTES).bytes);
        }
        if (receives) {
            plan_meet(collective, round, board->others);
        }
        for (int32_t i = 1; receives && i < board->size; i++) {
            const int32_t member = (board->member + i) % board->size;
            const struct stretch part = stretch_within(stretches[member], done, TRAY_BYTES);
            plan_move(collective, dst + part.start, board_place(board, round, member), part.bytes);
        }
        plan_leave(collective, round);
    }
    plan_move(collective, dst + stretches[board->member].start, src,
              receives ? stretches[board->member].bytes : 0);
}

static size_t share_per_round(const struct board *board, size_t bytes) {
    return bytes * MAX_GROUP <= TRAY_BYTES
               ? bytes
               : smaller(bytes, TRAY_BYTES / (size_t)board->size / 64 * 64);
}

/* Posts `bytes` from `at` of each other member's share, at intervals of `bytes`, and meets. */
static struct round deal(struct collective *collective, size_t at, size_t bytes) {
    struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const struct round round = board_next_round(&team->board, bytes * (size_t)team->board.size);
    const uintptr_t place = plan_claim(collective, round);
    if (!round.in_trays && bytes == call->bytes && call->src_offsets == NULL && team->groups == 1) {
        plan_move(collective, place, call->src.address, call->src.bytes);
    } else {
        for (int32_t member = 0; member < team->board.size; member++) {
            const struct stretch part = stretch_within(
                plan_share(call, call->src_offsets, team_neighbour(team, member)), at, bytes);
            plan_move(collective, place + (size_t)member * bytes, call->src.address + part.start,
                      member != team->board.member ? part.bytes : 0);
        }
    }
    plan_post(collective, round);
    plan_meet(collective, round, team->board.others);
    return round;
}

void cm_group_all_to_all(struct collective *collective, size_t at, size_t bytes) {
    struct team *const team = collective->team;
    const struct board *const board = &team->board;
    const struct call *const call = &collective->call;
    size_t done = 0;
    do {
        const size_t piece = share_per_round(board, bytes - done);
        const struct round round =
            board->size > 1 ? deal(collective, at + done, piece) : (struct round){0};
        const struct stretch own = plan_share(call, call->src_offsets, team->rank);
        for (int32_t member = 0; member < board->size; member++) {
            const struct stretch part =
                stretch_within(plan_share(call, call->dst_offsets, team_neighbour(team, member)),
                               at + done, piece);
            plan_move(collective, call->dst.address + part.start,
                      member == board->member
                          ? call->src.address + own.start + at + done
                          : board_place(board, round, member) + (size_t)board->member * piece,
                      part.bytes);
        }
        if (board->size > 1) {
            plan_leave(collective, round);
        }
        done += piece;
    } while (done < bytes);
}

void cm_group_reduce_scatter(struct collective *collective, size_t at, size_t bytes) {
    const struct board *const board = &collective->team->board;
    const struct call *const call = &collective->call;
    const uintptr_t own = call->src.address + (size_t)board->member * call->bytes;
    size_t done = 0;
    do {
        const size_t piece = share_per_round(board, bytes - done);
        const struct round round = deal(collective, at + done, piece);
        fold_others(collective, call->dst.address + at + done, own + at + done, round,
                    (struct stretch){(size_t)board->member * piece, piece});
        plan_leave(collective, round);
        done += piece;
    } while (done < bytes);
}
