/* The reductions, from their two levels. */
#include "collective/planners.h"

#include "collective/circle.h"
#include "collective/group.h"

void cm_plan_all_reduce_of(struct collective *collective, uintptr_t dst, uintptr_t src,
                           size_t bytes) {
    const struct team *const team = collective->team;
    if (team->groups == 1) {
        cm_group_reduce(collective, dst, src, bytes, EVERY_MEMBER);
        return;
    }
    if (team->board.size > 1) {
        cm_group_reduce(collective, dst, src, bytes, 0);
        src = dst;
    }
    if (team->board.member == 0) {
        const struct circle circle = cm_circle(team, DELEGATES_FIRST, NOBODY);
        cm_circle_all_reduce(collective, &circle, dst, src, bytes);
    }
    cm_group_broadcast(collective, dst, bytes, 0);
}

void cm_plan_all_reduce(struct collective *collective) {
    const struct call *const call = &collective->call;
    size_t at = 0;
    const size_t bytes = plan_next_chunk(collective, call->bytes, CHUNK_BYTES, &at);
    cm_plan_all_reduce_of(collective, call->dst.address + at, call->src.address + at, bytes);
}

void cm_plan_all_reduce_on_host(struct collective *collective) {
    const struct call *const call = &collective->call;
    const uintptr_t work = cm_plan_scratch(collective, SCRATCH_WORK);
    size_t at = 0;
    const size_t bytes = plan_next_chunk(collective, call->bytes, CHUNK_BYTES, &at);
    plan_move(collective, work, call->src.address + at, bytes);
    cm_plan_all_reduce_of(collective, work, work, bytes);
    plan_move(collective, call->dst.address + at, work, bytes);
}

void cm_plan_reduce(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const struct circle circle = cm_circle(team, DELEGATES_FIRST, call->root);
    const bool is_delegate = circle.delegate == team->board.member;
    size_t at = 0;
    const size_t bytes = plan_next_chunk(collective, call->bytes, CHUNK_BYTES, &at);
    const uintptr_t dst = is_delegate && team->rank != call->root
                              ? cm_plan_scratch(collective, SCRATCH_WORK)
                              : call->dst.address + at;
    uintptr_t src = call->src.address + at;
    if (team->board.size > 1 || team->groups == 1) {
        cm_group_reduce(collective, dst, src, bytes, circle.delegate);
        src = dst;
    }
    if (is_delegate && team->groups > 1) {
        cm_circle_reduce(collective, &circle, dst, src, bytes);
    }
}

/* Between groups, each member keeps its part of an all-reduce. That sends twice the least possible,
 * but over one connection for each group and not for each pair of members. */
void cm_plan_reduce_scatter(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    size_t at = 0;
    if (team->groups == 1 && team->size > 1) {
        const size_t bytes = plan_next_chunk(collective, call->bytes, TRAY_BYTES, &at);
        cm_group_reduce_scatter(collective, at, bytes);
        return;
    }
    const size_t bytes =
        plan_next_chunk(collective, call->bytes * (size_t)team->size, CHUNK_BYTES, &at);
    const uintptr_t work = cm_plan_scratch(collective, SCRATCH_WORK);
    cm_plan_all_reduce_of(collective, work, call->src.address + at, bytes);
    const size_t own = (size_t)team->rank * call->bytes;
    const size_t start = larger(own, at);
    const size_t end = smaller(own + call->bytes, at + bytes);
    if (start < end) {
        plan_move(collective, call->dst.address + (start - own), work + (start - at), end - start);
    }
}

/* Groups help only if they hold consecutive ranks. */
void cm_plan_scan(struct collective *collective) {
    const struct team *const team = collective->team;
    const struct call *const call = &collective->call;
    const struct circle circle =
        cm_circle(team, team->in_rank_order ? DELEGATES_LAST : DELEGATES_ALL, NOBODY);
    const bool grouped = team->in_rank_order && team->board.size > 1;
    size_t at = 0;
    const size_t bytes = plan_next_chunk(collective, call->bytes, CHUNK_BYTES, &at);
    const uintptr_t dst = call->dst.address + at;
    const uintptr_t total = circle.size > 1 ? cm_plan_scratch(collective, SCRATCH_WORK) : 0;
    const uintptr_t prefix = circle.size > 1 ? cm_plan_scratch(collective, SCRATCH_SPARE) : 0;
    if (grouped) {
        cm_group_scan(collective, dst, total, call->src.address + at, bytes);
    } else if (circle.size > 1) {
        plan_move(collective, total, call->src.address + at, bytes);
    }
    if (circle.delegate == team->board.member) {
        cm_circle_scan(collective, &circle, prefix, total, bytes);
    }
    if (grouped && circle.place > 0) {
        cm_group_broadcast(collective, prefix, bytes, circle.delegate);
    }
    if (team->rank == 0) {
        cm_plan_identity(collective, dst, bytes);
    } else if (!grouped || team->board.member == 0) {
        plan_move(collective, dst, prefix, bytes);
    } else if (circle.place > 0) {
        plan_combine(collective, dst, prefix, dst, bytes);
    }
}
