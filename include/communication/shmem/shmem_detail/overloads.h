/* C11's type-generic calls as C++ overloads, which the specification lacks but programs use. Not
 * for direct use.
 *
 * Each is a template, so that a program may still define an overload of its own in its place. */
#ifndef COMMUNICATION_SHMEM_OVERLOADS_H
#define COMMUNICATION_SHMEM_OVERLOADS_H

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type, and the lists are parameters. */

#define SHMEM_DETAIL_LIST(...) __VA_ARGS__
#define SHMEM_DETAIL_OVERLOAD(generic, typed, parameters, arguments)                               \
    template <typename = void>                                                                     \
    inline auto generic parameters->decltype(typed arguments) {                                    \
        return typed arguments;                                                                    \
    }
#define SHMEM_DETAIL_ONE(name, call, parameters, arguments)                                        \
    SHMEM_DETAIL_OVERLOAD(shmem##call, shmem##name##call, parameters, arguments)
#define SHMEM_DETAIL_TWO(name, call, parameters, arguments)                                        \
    SHMEM_DETAIL_ONE(name, call, (SHMEM_DETAIL_LIST parameters, int pe),                           \
                     (SHMEM_DETAIL_LIST arguments, pe))                                            \
    SHMEM_DETAIL_OVERLOAD(shmem##call, shmem_ctx##name##call,                                      \
                          (shmem_ctx_t ctx, SHMEM_DETAIL_LIST parameters, int pe),                 \
                          (ctx, SHMEM_DETAIL_LIST arguments, pe))

/* One for each list of parameters: d is the destination, s the source, n the count, v the value. */
/* clang-format off */
#define SHMEM_DETAIL_COPY(T, name, call) \
    SHMEM_DETAIL_TWO(name, call, (T *d, const T *s, size_t n), (d, s, n))
#define SHMEM_DETAIL_STRIDES(T, name, call) \
    SHMEM_DETAIL_TWO(name, call, (T *d, const T *s, ptrdiff_t dst, ptrdiff_t sst, size_t n), \
                     (d, s, dst, sst, n))
#define SHMEM_DETAIL_SIGNAL(T, name, call) \
    SHMEM_DETAIL_TWO(name, call, (T *d, const T *s, size_t n, uint64_t *word, uint64_t v, int op), \
                     (d, s, n, word, v, op))
#define SHMEM_DETAIL_VALUE(T, name, call) SHMEM_DETAIL_TWO(name, call, (T *d, T v), (d, v))
#define SHMEM_DETAIL_FETCHING(T, name, call) \
    SHMEM_DETAIL_VALUE(T, name, call) \
    SHMEM_DETAIL_TWO(name, call##_nbi, (T *fetch, T *d, T v), (fetch, d, v))
#define SHMEM_DETAIL_UPDATING(T, name, op) \
    SHMEM_DETAIL_VALUE(T, name, _atomic##op) SHMEM_DETAIL_FETCHING(T, name, _atomic_fetch##op)
#define SHMEM_DETAIL_SHARES(T, name, call) \
    SHMEM_DETAIL_ONE(name, call, (shmem_team_t team, T *d, const T *s, size_t n), (team, d, s, n))
#define SHMEM_DETAIL_ARRAYS(T, name, call, form, V) \
    SHMEM_DETAIL_ONE(name, call##_all##form, \
        (volatile T *s, size_t n, const int *status, int cmp, V v), (s, n, status, cmp, v)) \
    SHMEM_DETAIL_ONE(name, call##_any##form, \
        (volatile T *s, size_t n, const int *status, int cmp, V v), (s, n, status, cmp, v)) \
    SHMEM_DETAIL_ONE(name, call##_some##form, \
        (volatile T *s, size_t n, size_t *indices, const int *status, int cmp, V v), \
        (s, n, indices, status, cmp, v))
#define SHMEM_DETAIL_WATCHING(T, name, call) \
    SHMEM_DETAIL_ONE(name, call, (volatile T *s, int cmp, T v), (s, cmp, v)) \
    SHMEM_DETAIL_ARRAYS(T, name, call, , T) SHMEM_DETAIL_ARRAYS(T, name, call, _vector, const T *)

#define SHMEM_DETAIL_STANDARD_OVERLOADS(T, name, unused) \
    SHMEM_DETAIL_COPY(T, name, _put) SHMEM_DETAIL_COPY(T, name, _put_nbi) \
    SHMEM_DETAIL_COPY(T, name, _get) SHMEM_DETAIL_COPY(T, name, _get_nbi) \
    SHMEM_DETAIL_STRIDES(T, name, _iput) SHMEM_DETAIL_STRIDES(T, name, _iget) \
    SHMEM_DETAIL_SIGNAL(T, name, _put_signal) SHMEM_DETAIL_SIGNAL(T, name, _put_signal_nbi) \
    SHMEM_DETAIL_VALUE(T, name, _p) SHMEM_DETAIL_TWO(name, _g, (const T *s), (s)) \
    SHMEM_DETAIL_SHARES(T, name, _collect) SHMEM_DETAIL_SHARES(T, name, _fcollect) \
    SHMEM_DETAIL_SHARES(T, name, _max_reduce) SHMEM_DETAIL_SHARES(T, name, _min_reduce) \
    SHMEM_DETAIL_SHARES(T, name, _alltoall) \
    SHMEM_DETAIL_ONE(name, _alltoalls, \
        (shmem_team_t team, T *d, const T *s, ptrdiff_t dst, ptrdiff_t sst, size_t n), \
        (team, d, s, dst, sst, n)) \
    SHMEM_DETAIL_ONE(name, _broadcast, \
        (shmem_team_t team, T *d, const T *s, size_t n, int root), (team, d, s, n, root))
#define SHMEM_DETAIL_COUNTING_OVERLOADS(T, name, unused) \
    SHMEM_DETAIL_UPDATING(T, name, _add) \
    SHMEM_DETAIL_TWO(name, _atomic_inc, (T *d), (d)) \
    SHMEM_DETAIL_TWO(name, _atomic_fetch_inc, (T *d), (d)) \
    SHMEM_DETAIL_TWO(name, _atomic_fetch_inc_nbi, (T *fetch, T *d), (fetch, d)) \
    SHMEM_DETAIL_TWO(name, _atomic_compare_swap, (T *d, T cond, T v), (d, cond, v)) \
    SHMEM_DETAIL_TWO(name, _atomic_compare_swap_nbi, (T *fetch, T *d, T cond, T v), \
                     (fetch, d, cond, v))
#define SHMEM_DETAIL_MOVING_OVERLOADS(T, name, unused) \
    SHMEM_DETAIL_VALUE(T, name, _atomic_set) SHMEM_DETAIL_FETCHING(T, name, _atomic_swap) \
    SHMEM_DETAIL_TWO(name, _atomic_fetch, (const T *s), (s)) \
    SHMEM_DETAIL_TWO(name, _atomic_fetch_nbi, (T *fetch, const T *s), (fetch, s))

/* The deprecated names take no context. */
#define SHMEM_DETAIL_OLD_COUNTING_OVERLOADS(T, name, unused) \
    SHMEM_DETAIL_ONE(name, _add, (T *d, T v, int pe), (d, v, pe)) \
    SHMEM_DETAIL_ONE(name, _fadd, (T *d, T v, int pe), (d, v, pe)) \
    SHMEM_DETAIL_ONE(name, _inc, (T *d, int pe), (d, pe)) \
    SHMEM_DETAIL_ONE(name, _finc, (T *d, int pe), (d, pe)) \
    SHMEM_DETAIL_ONE(name, _cswap, (T *d, T cond, T v, int pe), (d, cond, v, pe))
#define SHMEM_DETAIL_OLD_MOVING_OVERLOADS(T, name, unused) \
    SHMEM_DETAIL_ONE(name, _fetch, (const T *s, int pe), (s, pe)) \
    SHMEM_DETAIL_ONE(name, _set, (T *d, T v, int pe), (d, v, pe)) \
    SHMEM_DETAIL_ONE(name, _swap, (T *d, T v, int pe), (d, v, pe))
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */

/* A program may have included this within extern "C". */
extern "C++" {
SHMEM_DETAIL_DISTINCT_STANDARD(SHMEM_DETAIL_STANDARD_OVERLOADS, ~)
SHMEM_DETAIL_DISTINCT_COUNTING(SHMEM_DETAIL_COUNTING_OVERLOADS, ~)
SHMEM_DETAIL_DISTINCT_MOVING(SHMEM_DETAIL_MOVING_OVERLOADS, ~)
SHMEM_DETAIL_DISTINCT_COUNTING(SHMEM_DETAIL_OLD_COUNTING_OVERLOADS, ~)
SHMEM_DETAIL_DISTINCT_MOVING(SHMEM_DETAIL_OLD_MOVING_OVERLOADS, ~)
SHMEM_DETAIL_DISTINCT_BITWISE(SHMEM_DETAIL_UPDATING, _and)
SHMEM_DETAIL_DISTINCT_BITWISE(SHMEM_DETAIL_UPDATING, _or)
SHMEM_DETAIL_DISTINCT_BITWISE(SHMEM_DETAIL_UPDATING, _xor)
SHMEM_DETAIL_DISTINCT_WAITING(SHMEM_DETAIL_WATCHING, _wait_until)
SHMEM_DETAIL_DISTINCT_WAITING(SHMEM_DETAIL_WATCHING, _test)
SHMEM_DETAIL_DISTINCT_SUMMING(SHMEM_DETAIL_SHARES, _sum_reduce)
SHMEM_DETAIL_DISTINCT_SUMMING(SHMEM_DETAIL_SHARES, _prod_reduce)
SHMEM_DETAIL_DISTINCT_MASKING(SHMEM_DETAIL_SHARES, _and_reduce)
SHMEM_DETAIL_DISTINCT_MASKING(SHMEM_DETAIL_SHARES, _or_reduce)
SHMEM_DETAIL_DISTINCT_MASKING(SHMEM_DETAIL_SHARES, _xor_reduce)
SHMEM_DETAIL_OVERLOAD(shmem_sync, shmem_team_sync, (shmem_team_t team), (team))
}

#endif
