/* Teams and contexts. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_TEAMS_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_TEAMS_HPP

#include "job.hpp"

namespace rocshmem {

ROCSHMEM_DETAIL_BOTH int rocshmem_team_n_pes(rocshmem_team_t team) {
    return team == ROCSHMEM_TEAM_WORLD     ? detail::n_pes(__func__)
           : team == ROCSHMEM_TEAM_INVALID ? -1
                                           : team.size;
}

ROCSHMEM_DETAIL_BOTH int rocshmem_team_translate_pe(rocshmem_team_t src_team, int src_pe,
                                                    rocshmem_team_t dest_team) {
    if (src_pe < 0 || src_pe >= rocshmem_team_n_pes(src_team)) {
        return -1;
    }
    const int distance = detail::locale_of(src_team, src_pe) - dest_team.start;
    const int pe = distance / dest_team.stride;
    return distance % dest_team.stride == 0 && pe >= 0 && pe < rocshmem_team_n_pes(dest_team) ? pe
                                                                                              : -1;
}

ROCSHMEM_DETAIL_BOTH int rocshmem_team_my_pe(rocshmem_team_t team) {
    return rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, detail::my_pe(__func__), team);
}

ROCSHMEM_DETAIL_HOST int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start,
                                                     int stride, int size,
                                                     const rocshmem_team_config_t * /*config*/,
                                                     long /*config_mask*/,
                                                     rocshmem_team_t *new_team) {
    const char *const call = __func__;
    *new_team = ROCSHMEM_TEAM_INVALID;
    stride = size == 1 ? 1 : stride;
    if (start < 0 || stride < 1 || size < 1 ||
        start + int64_t{stride} * (size - 1) >= rocshmem_team_n_pes(parent_team)) {
        return ROCSHMEM_ERROR;
    }
    rocshmem_team_t team = ROCSHMEM_TEAM_INVALID;
    team.start = detail::locale_of(parent_team, start);
    team.stride = parent_team.stride * stride;
    team.size = size;
    const int distance = rocshmem_team_my_pe(parent_team) - start;
    const bool belongs = distance >= 0 && distance % stride == 0 && distance / stride < size;
    const comm_team_t parent = detail::host_team(parent_team);
    detail::require(comm_team_split(parent, belongs ? 0 : -1, distance, &team.id), call);
    detail::require(comm_team_split(parent, belongs ? 0 : -1, distance, &team.host_id), call);
    if (belongs) {
        *new_team = team;
    }
    return ROCSHMEM_SUCCESS;
}

ROCSHMEM_DETAIL_HOST void rocshmem_team_destroy(rocshmem_team_t team) {
    const char *const call = __func__;
    if (team != ROCSHMEM_TEAM_WORLD) {
        detail::require(comm_team_free(team.id), call);
        detail::require(comm_team_free(team.host_id), call);
    }
}

ROCSHMEM_DETAIL_HOST int rocshmem_ctx_create(int64_t /*options*/, rocshmem_ctx_t *ctx) {
    *ctx = ROCSHMEM_CTX_DEFAULT;
    return ROCSHMEM_SUCCESS;
}

ROCSHMEM_DETAIL_HOST void rocshmem_ctx_destroy(rocshmem_ctx_t /*ctx*/) {
    detail::complete(__func__);
}

/* `ctx` may be in shared memory, or each thread's own. */
ROCSHMEM_DETAIL_KERNEL int rocshmem_wg_team_create_ctx(rocshmem_team_t team, long /*options*/,
                                                       rocshmem_ctx_t *ctx) {
    ctx->team = team;
    __syncthreads();
    return team == ROCSHMEM_TEAM_INVALID ? ROCSHMEM_ERROR : ROCSHMEM_SUCCESS;
}

ROCSHMEM_DETAIL_KERNEL int rocshmem_wg_ctx_create(int64_t options, rocshmem_ctx_t *ctx) {
    return rocshmem_wg_team_create_ctx(ROCSHMEM_TEAM_WORLD, options, ctx);
}

ROCSHMEM_DETAIL_KERNEL void rocshmem_wg_ctx_destroy(rocshmem_ctx_t * /*ctx*/) {
    __syncthreads();
    detail::complete(__func__);
}

ROCSHMEM_DETAIL_BOTH int rocshmem_ctx_my_pe(rocshmem_ctx_t ctx) {
    return rocshmem_team_my_pe(ctx.team);
}

ROCSHMEM_DETAIL_BOTH int rocshmem_ctx_n_pes(rocshmem_ctx_t ctx) {
    return rocshmem_team_n_pes(ctx.team);
}

} // namespace rocshmem

#endif
