/* What planners write steps with. Addresses may be on the host, on a GPU or global, and a step of
 * no bytes is left out unless another member waits for it. */
#ifndef CM_COLLECTIVE_PLAN_H
#define CM_COLLECTIVE_PLAN_H

#include "collective/collective.h"

/* Parts of a collective's scratch, of CHUNK_BYTES each. */
enum scratch {
    SCRATCH_WORK,
    SCRATCH_INCOMING,
    SCRATCH_SPARE,
    SCRATCH_STAGE,
    SCRATCHES
};

/* Host memory, taken on first use. If there is none, the collective fails. */
uintptr_t cm_plan_scratch(struct collective *collective, enum scratch part);

/* The device of an address that the collective uses, or -1. */
int cm_plan_device(const struct collective *collective, uintptr_t address);
bool cm_plan_is_on_host(const struct collective *collective, uintptr_t address);

void cm_plan_grow(struct team *team);

/* While a step is being taken: makes the steps from `first` on the next ones. */
void cm_plan_bring_forward(struct collective *collective, uint32_t first);

static inline struct step *plan_step(struct collective *collective, enum step_kind kind) {
    struct team *const team = collective->team;
    if (collective->steps == team->step_capacity) {
        cm_plan_grow(team);
    }
    struct step *const step = &team->steps[collective->steps++];
    step->kind = kind;
    return step;
}

static inline void plan_data(struct collective *collective, enum step_kind kind, uintptr_t dst,
                             uintptr_t left, uintptr_t right, size_t bytes) {
    struct step *const step = plan_step(collective, kind);
    step->data.dst = dst;
    step->data.left = left;
    step->data.right = right;
    step->data.bytes = bytes;
}

void cm_plan_indirect_move(struct collective *collective, uintptr_t dst, uintptr_t src,
                           size_t bytes);

static inline void plan_move(struct collective *collective, uintptr_t dst, uintptr_t src,
                             size_t bytes) {
    if (bytes == 0 || dst == src) {
        return;
    }
    if (collective->indirect) {
        cm_plan_indirect_move(collective, dst, src, bytes);
    } else {
        plan_data(collective, STEP_MOVE, dst, src, 0, bytes);
    }
}

/* `dst` may be either operand. */
static inline void plan_combine(struct collective *collective, uintptr_t dst, uintptr_t left,
                                uintptr_t right, size_t bytes) {
    if (bytes == 0) {
        return;
    }
    plan_data(collective, collective->indirect ? STEP_EXPAND : STEP_COMBINE, dst, left, right,
              bytes);
}

void cm_plan_identity(struct collective *collective, uintptr_t dst, size_t bytes);

/* How much of a share to plan now, from `*at`. After the last chunk no planner follows. */
static inline size_t plan_next_chunk(struct collective *collective, size_t total, size_t most,
                                     size_t *at) {
    const size_t bytes = smaller(total - collective->planned, most);
    *at = collective->planned;
    collective->planned += bytes;
    if (collective->planned == total) {
        collective->plan = NULL;
    }
    return bytes;
}

/* A range of bytes. */
struct stretch {
    size_t start;
    size_t bytes;
};

/* The part of `whole` that is at most `bytes` long from `skip` on, which may be empty. */
static inline struct stretch stretch_within(struct stretch whole, size_t skip, size_t bytes) {
    const size_t start = smaller(skip, whole.bytes);
    return (struct stretch){whole.start + start, smaller(bytes, whole.bytes - start)};
}

/* One of several nearly equal slices. They start on cache lines, and so on elements. */
static inline struct stretch stretch_slice(size_t bytes, int32_t slices, int32_t index) {
    const size_t each = round_up((bytes + (size_t)slices - 1) / (size_t)slices, 64);
    return stretch_within((struct stretch){0, bytes}, each * (size_t)index, each);
}

/* A rank's share of a buffer that holds one for each. */
static inline struct stretch plan_share(const struct call *call, const size_t *offsets,
                                        int32_t rank) {
    return offsets != NULL ? (struct stretch){offsets[rank], offsets[rank + 1] - offsets[rank]}
                           : (struct stretch){(size_t)rank * call->bytes, call->bytes};
}

/* ---- The board ---- */

static inline void plan_on_board(struct collective *collective, enum step_kind kind, uint64_t round,
                                 uint32_t members) {
    struct step *const step = plan_step(collective, kind);
    step->board.round = round;
    step->board.members = members;
}

/* Returns this member's place in a round, and waits until nobody still reads it. */
static inline uintptr_t plan_claim(struct collective *collective, struct round round) {
    const struct board *const board = &collective->team->board;
    const uint64_t depth = round.in_trays ? TRAYS : NOTES;
    if (round.number > depth && round.number - depth > board->left_by_all) {
        plan_on_board(collective, STEP_CLAIM, round.number - depth, 0);
    }
    return board_place(board, round, board->member);
}

static inline void plan_post(struct collective *collective, struct round round) {
    plan_on_board(collective, STEP_POST, round.number, 0);
}

/* Claims, fills and posts. */
static inline void plan_offer(struct collective *collective, struct round round, uintptr_t src,
                              size_t bytes) {
    plan_move(collective, plan_claim(collective, round), src, bytes);
    plan_post(collective, round);
}

static inline void plan_meet(struct collective *collective, struct round round, uint32_t members) {
    plan_on_board(collective, STEP_MEET, round.number, members);
}

static inline void plan_leave(struct collective *collective, struct round round) {
    plan_on_board(collective, STEP_LEAVE, round.number, 0);
}

/* ---- The network ---- */

/* One direction of an exchange, with a rank or NOBODY. */
struct leg {
    int32_t rank;
    uintptr_t address;
    size_t bytes;
};

#define NO_LEG ((struct leg){NOBODY, 0, 0})

/* Sends one and receives the other, at the same time. They do not overlap. */
void cm_plan_exchange(struct collective *collective, struct leg out, struct leg in);

#endif
