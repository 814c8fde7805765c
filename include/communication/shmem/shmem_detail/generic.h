/* The type-generic calls of C11. Not for direct use.
 *
 * The first pointer chooses the typed call. Only the arguments up to it are picked apart, so later
 * ones may hold commas, as compound literals do. */
#ifndef COMMUNICATION_SHMEM_GENERIC_H
#define COMMUNICATION_SHMEM_GENERIC_H

/* Chosen where no call suits. It takes no argument, so that the call does not compile. */
void shmem_detail_no_call_for_this_type(void);

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SHMEM_DETAIL_CASES(T, call) T *: call, const T *: call, volatile T *: call,
/* NOLINTEND(bugprone-macro-parentheses) */
#define SHMEM_DETAIL_PLAIN_CASE(T, name, suffix) SHMEM_DETAIL_CASES(T, shmem##name##suffix)
#define SHMEM_DETAIL_CONTEXT_CASE(T, name, suffix) SHMEM_DETAIL_CASES(T, shmem_ctx##name##suffix)
#define SHMEM_DETAIL_FIRST(first, ...) (first)
#define SHMEM_DETAIL_SECOND(first, second, ...) (second)
#define SHMEM_DETAIL_REQUIRE(pointer, types, X, suffix) \
    _Generic(pointer, SHMEM_DETAIL_DISTINCT##types(X, suffix) \
        default: shmem_detail_no_call_for_this_type)

/* For calls whose pointer comes first, after a team, and after a context or first. */
#define SHMEM_DETAIL_PLAIN(types, suffix, ...) \
    SHMEM_DETAIL_REQUIRE(SHMEM_DETAIL_FIRST(__VA_ARGS__, ~), types, SHMEM_DETAIL_PLAIN_CASE, \
                         suffix)(__VA_ARGS__)
#define SHMEM_DETAIL_TEAM(types, suffix, ...) \
    SHMEM_DETAIL_REQUIRE(SHMEM_DETAIL_SECOND(__VA_ARGS__, ~), types, SHMEM_DETAIL_PLAIN_CASE, \
                         suffix)(__VA_ARGS__)
#define SHMEM_DETAIL_EITHER(types, suffix, ...) \
    _Generic(SHMEM_DETAIL_FIRST(__VA_ARGS__, ~), \
        shmem_ctx_t: SHMEM_DETAIL_REQUIRE(SHMEM_DETAIL_SECOND(__VA_ARGS__, ~), types, \
                                          SHMEM_DETAIL_CONTEXT_CASE, suffix), \
        default: SHMEM_DETAIL_REQUIRE(SHMEM_DETAIL_FIRST(__VA_ARGS__, ~), types, \
                                      SHMEM_DETAIL_PLAIN_CASE, suffix))(__VA_ARGS__)

#define shmem_sync(...) \
    _Generic(SHMEM_DETAIL_FIRST(__VA_ARGS__, ~), \
        shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)
/* clang-format on */

#define shmem_put(...) SHMEM_DETAIL_EITHER(_STANDARD, _put, __VA_ARGS__)
#define shmem_get(...) SHMEM_DETAIL_EITHER(_STANDARD, _get, __VA_ARGS__)
#define shmem_p(...) SHMEM_DETAIL_EITHER(_STANDARD, _p, __VA_ARGS__)
#define shmem_g(...) SHMEM_DETAIL_EITHER(_STANDARD, _g, __VA_ARGS__)
#define shmem_iput(...) SHMEM_DETAIL_EITHER(_STANDARD, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEM_DETAIL_EITHER(_STANDARD, _iget, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_DETAIL_EITHER(_STANDARD, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_DETAIL_EITHER(_STANDARD, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) SHMEM_DETAIL_EITHER(_STANDARD, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) SHMEM_DETAIL_EITHER(_STANDARD, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) SHMEM_DETAIL_EITHER(_MOVING, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) SHMEM_DETAIL_EITHER(_MOVING, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) SHMEM_DETAIL_EITHER(_MOVING, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) SHMEM_DETAIL_EITHER(_MOVING, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) SHMEM_DETAIL_EITHER(_MOVING, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEM_DETAIL_EITHER(_COUNTING, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) SHMEM_DETAIL_EITHER(_COUNTING, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...)                                                            \
    SHMEM_DETAIL_EITHER(_COUNTING, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEM_DETAIL_EITHER(_COUNTING, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) SHMEM_DETAIL_EITHER(_COUNTING, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...)                                                            \
    SHMEM_DETAIL_EITHER(_COUNTING, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...)                                                             \
    SHMEM_DETAIL_EITHER(_COUNTING, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...)                                                         \
    SHMEM_DETAIL_EITHER(_COUNTING, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...)                                                            \
    SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...)                                                             \
    SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...)                                                            \
    SHMEM_DETAIL_EITHER(_BITWISE, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_DETAIL_PLAIN(_WAITING, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...)                                                           \
    SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...)                                                           \
    SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...)                                                          \
    SHMEM_DETAIL_PLAIN(_WAITING, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) SHMEM_DETAIL_PLAIN(_WAITING, _test, __VA_ARGS__)
#define shmem_test_all(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) SHMEM_DETAIL_PLAIN(_WAITING, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEM_DETAIL_TEAM(_STANDARD, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEM_DETAIL_TEAM(_STANDARD, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEM_DETAIL_TEAM(_STANDARD, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEM_DETAIL_TEAM(_STANDARD, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEM_DETAIL_TEAM(_STANDARD, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEM_DETAIL_TEAM(_STANDARD, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEM_DETAIL_TEAM(_STANDARD, _min_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) SHMEM_DETAIL_TEAM(_SUMMING, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEM_DETAIL_TEAM(_SUMMING, _prod_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) SHMEM_DETAIL_TEAM(_MASKING, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEM_DETAIL_TEAM(_MASKING, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) SHMEM_DETAIL_TEAM(_MASKING, _xor_reduce, __VA_ARGS__)

/* Deprecated. */
#define shmem_fetch(...) SHMEM_DETAIL_PLAIN(_MOVING, _atomic_fetch, __VA_ARGS__)
#define shmem_set(...) SHMEM_DETAIL_PLAIN(_MOVING, _atomic_set, __VA_ARGS__)
#define shmem_swap(...) SHMEM_DETAIL_PLAIN(_MOVING, _atomic_swap, __VA_ARGS__)
#define shmem_add(...) SHMEM_DETAIL_PLAIN(_COUNTING, _atomic_add, __VA_ARGS__)
#define shmem_inc(...) SHMEM_DETAIL_PLAIN(_COUNTING, _atomic_inc, __VA_ARGS__)
#define shmem_fadd(...) SHMEM_DETAIL_PLAIN(_COUNTING, _atomic_fetch_add, __VA_ARGS__)
#define shmem_finc(...) SHMEM_DETAIL_PLAIN(_COUNTING, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_cswap(...) SHMEM_DETAIL_PLAIN(_COUNTING, _atomic_compare_swap, __VA_ARGS__)

#endif
