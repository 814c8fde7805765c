/* Barriers and collectives. A block's are gets between two barriers. Not for direct use.
 *
 * Each has the spellings of rocSHMEM before and since ROCm 7, which moved "wg" to the end. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_COLLECTIVES_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_COLLECTIVES_HPP

#include "copies.hpp"
#include "teams.hpp"

namespace rocshmem {
namespace detail {

COMM_DEVICE_CALL void barrier_in_kernel(rocshmem_team_t team, comm_flags_t flags,
                                        const char *call) {
    const crew callers(flags);
    __threadfence_system();
    callers.meet();
    if (callers.leads()) {
        require(comm_barrier(team.id), call);
    }
    callers.meet();
    __threadfence_system();
}

ROCSHMEM_DETAIL_BOTH void barrier(rocshmem_team_t team, comm_flags_t flags, const char *call) {
    (void)flags;
    COMM_DETAIL_EITHER(barrier_in_kernel(team, flags, call),
                       require(comm_barrier(host_team(team)), call));
}

/* Takes `nelems` from each of `members` PEs, beginning with `first`, and packs them. */
template <class T>
COMM_DEVICE_INLINE void collect(rocshmem_team_t team, T *dest, const T *source, int nelems,
                                int first, int members, const char *call) {
    const size_t count = static_cast<size_t>(nelems);
    barrier_in_kernel(team, COMM_BY_BLOCK, call);
    for (int i = 0; i < members; i++) {
        copy<bits_t<T>>(dest + static_cast<size_t>(i) * count,
                        comm_on(source, locale_of(team, first + i)), count,
                        nbi_flags | COMM_BY_BLOCK, call);
    }
    barrier_in_kernel(team, COMM_BY_BLOCK, call);
}

template <class T>
COMM_DEVICE_INLINE T combine_bits(comm_op_t op, T a, T b, std::true_type /*is_integral*/) {
    return static_cast<T>(op == COMM_AND ? a & b : op == COMM_OR ? a | b : a ^ b);
}

/* No call asks for this. */
template <class T>
COMM_DEVICE_INLINE T combine_bits(comm_op_t, T a, T, std::false_type /*is_integral*/) {
    return a;
}

template <class T>
COMM_DEVICE_INLINE T combine(comm_op_t op, T a, T b) {
    return op == COMM_SUM       ? static_cast<T>(a + b)
           : op == COMM_PRODUCT ? static_cast<T>(a * b)
           : op == COMM_MIN     ? (b < a ? b : a)
           : op == COMM_MAX     ? (b > a ? b : a)
                                : combine_bits(op, a, b, std::is_integral<T>());
}

/* Every member combines in the same order, and so gets the same bits. */
template <class T>
COMM_DEVICE_CALL int reduce_in_block(rocshmem_team_t team, T *dest, const T *source, int nreduce,
                                     comm_op_t op, const char *call) {
    const crew block(COMM_BY_BLOCK);
    const int members = rocshmem_team_n_pes(team);
    barrier_in_kernel(team, COMM_BY_BLOCK, call);
    for (int64_t first = 0; first < nreduce; first += block.size()) {
        const int64_t i = first + block.rank();
        T result = 0;
        for (int pe = 0; pe < members && i < nreduce; pe++) {
            const T value = get_value<T>(comm_on(source, locale_of(team, pe)) + i, call);
            result = pe == 0 ? value : combine(op, result, value);
        }
        if (dest == source) {
            barrier_in_kernel(team, COMM_BY_BLOCK, call);
        }
        if (i < nreduce) {
            dest[i] = result;
        }
    }
    barrier_in_kernel(team, COMM_BY_BLOCK, call);
    return ROCSHMEM_SUCCESS;
}

template <class T>
inline int reduce(rocshmem_team_t team, T *dest, const T *source, int nreduce, comm_op_t op,
                  const char *call) {
    require(comm_all_reduce(host_team(team), dest, source, static_cast<size_t>(nreduce), op, 0),
            call);
    return ROCSHMEM_SUCCESS;
}

/* Neither this nor a block's writes to the root. */
template <class T>
inline void broadcast(rocshmem_team_t team, T *dest, const T *source, int nelems, int pe_root,
                      const char *call) {
    T *const buffer = rocshmem_team_my_pe(team) == pe_root ? const_cast<T *>(source) : dest;
    require(comm_broadcast(host_team(team), buffer, static_cast<size_t>(nelems), pe_root, 0), call);
}

} // namespace detail

/* A sync completes puts too, as a barrier does. */
#define ROCSHMEM_DETAIL_BARRIER(where, crew, name, team, ...)                                      \
    where void rocshmem_##name(__VA_ARGS__) {                                                      \
        detail::barrier(team, crew, __func__);                                                     \
    }
#define ROCSHMEM_DETAIL_BARRIERS(suffix, where, crew, verb)                                        \
    ROCSHMEM_DETAIL_BARRIER(where, crew, verb##_all##suffix, ROCSHMEM_TEAM_WORLD, void)            \
    ROCSHMEM_DETAIL_BARRIER(where, crew, ctx_##verb##suffix, team, rocshmem_ctx_t,                 \
                            rocshmem_team_t team)
#define ROCSHMEM_DETAIL_OLDER_BARRIERS(name, team, ...)                                            \
    ROCSHMEM_DETAIL_BARRIER(ROCSHMEM_DETAIL_KERNEL, COMM_BY_BLOCK, name, team, __VA_ARGS__)

ROCSHMEM_DETAIL_CREWS(ROCSHMEM_DETAIL_BARRIERS, barrier)
ROCSHMEM_DETAIL_CREWS(ROCSHMEM_DETAIL_BARRIERS, sync)
ROCSHMEM_DETAIL_OLDER_BARRIERS(wg_barrier_all, ROCSHMEM_TEAM_WORLD, void)
ROCSHMEM_DETAIL_OLDER_BARRIERS(wg_sync_all, ROCSHMEM_TEAM_WORLD, void)
ROCSHMEM_DETAIL_OLDER_BARRIERS(ctx_wg_barrier_all, ROCSHMEM_TEAM_WORLD, rocshmem_ctx_t)
ROCSHMEM_DETAIL_OLDER_BARRIERS(ctx_wg_sync_all, ROCSHMEM_TEAM_WORLD, rocshmem_ctx_t)
ROCSHMEM_DETAIL_OLDER_BARRIERS(wg_team_sync, team, rocshmem_team_t team)
ROCSHMEM_DETAIL_OLDER_BARRIERS(ctx_wg_team_sync, team, rocshmem_ctx_t, rocshmem_team_t team)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ROCSHMEM_DETAIL_COLLECTIVE(where, Result, name, T, expression, ...)                        \
    where Result rocshmem_ctx_##name(rocshmem_ctx_t, rocshmem_team_t team, T *dest,                \
                                     const T *source, __VA_ARGS__) {                               \
        return expression;                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROCSHMEM_DETAIL_IN_BLOCK(Result, name, verb, ...)                                          \
    ROCSHMEM_DETAIL_COLLECTIVE(ROCSHMEM_DETAIL_KERNEL, Result, name##_wg##verb, __VA_ARGS__)       \
    ROCSHMEM_DETAIL_COLLECTIVE(ROCSHMEM_DETAIL_KERNEL, Result, name##verb##_wg, __VA_ARGS__)

#define ROCSHMEM_DETAIL_MOVEMENTS(name, T)                                                         \
    ROCSHMEM_DETAIL_COLLECTIVE(ROCSHMEM_DETAIL_HOST, void, name##_broadcast, T,                    \
                               detail::broadcast(team, dest, source, nelems, pe_root, __func__),   \
                               int nelems, int pe_root)                                            \
    ROCSHMEM_DETAIL_IN_BLOCK(void, name, _broadcast, T,                                            \
                             detail::collect(team, dest, source, nelems, pe_root,                  \
                                             rocshmem_team_my_pe(team) == pe_root ? 0 : 1,         \
                                             __func__),                                            \
                             int nelems, int pe_root)                                              \
    ROCSHMEM_DETAIL_IN_BLOCK(                                                                      \
        void, name, _fcollect, T,                                                                  \
        detail::collect(team, dest, source, nelems, 0, rocshmem_team_n_pes(team), __func__),       \
        int nelems)                                                                                \
    ROCSHMEM_DETAIL_IN_BLOCK(void, name, _alltoall, T,                                             \
                             detail::collect(team, dest,                                           \
                                             source + int64_t{rocshmem_team_my_pe(team)} * nelems, \
                                             nelems, 0, rocshmem_team_n_pes(team), __func__),      \
                             int nelems)

#define ROCSHMEM_DETAIL_REDUCTION(name, op, T)                                                     \
    ROCSHMEM_DETAIL_COLLECTIVE(ROCSHMEM_DETAIL_HOST, int, name##_reduce, T,                        \
                               detail::reduce(team, dest, source, nreduce, op, __func__),          \
                               int nreduce)                                                        \
    ROCSHMEM_DETAIL_IN_BLOCK(int, name, _reduce, T,                                                \
                             detail::reduce_in_block(team, dest, source, nreduce, op, __func__),   \
                             int nreduce)

#define ROCSHMEM_DETAIL_REAL_REDUCTIONS(name, T)                                                   \
    ROCSHMEM_DETAIL_REDUCTION(name##_sum, COMM_SUM, T)                                             \
    ROCSHMEM_DETAIL_REDUCTION(name##_prod, COMM_PRODUCT, T)                                        \
    ROCSHMEM_DETAIL_REDUCTION(name##_min, COMM_MIN, T)                                             \
    ROCSHMEM_DETAIL_REDUCTION(name##_max, COMM_MAX, T)

#define ROCSHMEM_DETAIL_INTEGER_REDUCTIONS(name, T)                                                \
    ROCSHMEM_DETAIL_REAL_REDUCTIONS(name, T)                                                       \
    ROCSHMEM_DETAIL_REDUCTION(name##_and, COMM_AND, T)                                             \
    ROCSHMEM_DETAIL_REDUCTION(name##_or, COMM_OR, T)                                               \
    ROCSHMEM_DETAIL_REDUCTION(name##_xor, COMM_XOR, T)

ROCSHMEM_DETAIL_TYPES(ROCSHMEM_DETAIL_MOVEMENTS)
ROCSHMEM_DETAIL_REAL_TYPES(ROCSHMEM_DETAIL_REAL_REDUCTIONS)
ROCSHMEM_DETAIL_SIGNED_WORDS(ROCSHMEM_DETAIL_INTEGER_REDUCTIONS)
ROCSHMEM_DETAIL_INTEGER_REDUCTIONS(short, short)

} // namespace rocshmem

#endif
