/* Every generic call on every type that it takes, as C and as C++. It is compiled, and not run. */
#include <shmem.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* A result must have the size of an element. */
#define RESULT(d, call) (void)sizeof(char[sizeof(call) == sizeof *(d) ? 1 : -1]), *(d) = call
#define BOTH(call, ...) call(__VA_ARGS__, 0), call(SHMEM_CTX_DEFAULT, __VA_ARGS__, 0)
#define BOTH_RESULTS(call, ...)                                                                    \
    RESULT(d, call(__VA_ARGS__, 0)), RESULT(d, call(SHMEM_CTX_DEFAULT, __VA_ARGS__, 0))
#define FETCHING(call, ...) BOTH_RESULTS(call, __VA_ARGS__), BOTH(call##_nbi, d, __VA_ARGS__)
#define SHARES(call) call(SHMEM_TEAM_WORLD, d, s, 1)
#define ARRAYS(call, form, value)                                                                  \
    call##_all##form(d, 1, NULL, SHMEM_CMP_EQ, value),                                             \
        call##_any##form(d, 1, NULL, SHMEM_CMP_EQ, value),                                         \
        call##_some##form(d, 1, indices, NULL, SHMEM_CMP_EQ, value)

#define STANDARD()                                                                                 \
    BOTH(shmem_put, d, s, 1), BOTH(shmem_put_nbi, d, s, 1), BOTH(shmem_iput, d, s, 1, 1, 1);       \
    BOTH(shmem_get, d, s, 1), BOTH(shmem_get_nbi, d, s, 1), BOTH(shmem_iget, d, s, 1, 1, 1);       \
    BOTH(shmem_p, d, *s), BOTH_RESULTS(shmem_g, s), BOTH_RESULTS(shmem_g, d);                      \
    BOTH(shmem_put_signal, d, s, 1, word, 1, SHMEM_SIGNAL_SET);                                    \
    BOTH(shmem_put_signal_nbi, d, s, 1, word, 1, SHMEM_SIGNAL_ADD);                                \
    SHARES(shmem_collect), SHARES(shmem_fcollect), SHARES(shmem_alltoall);                         \
    SHARES(shmem_max_reduce), SHARES(shmem_min_reduce), SUMMING();                                 \
    shmem_broadcast(SHMEM_TEAM_WORLD, d, s, 1, 0), shmem_alltoalls(SHMEM_TEAM_WORLD, d, s, 1, 1, 1)
#define SUMMING() SHARES(shmem_sum_reduce), SHARES(shmem_prod_reduce)
#define MASKING() SHARES(shmem_and_reduce), SHARES(shmem_or_reduce), SHARES(shmem_xor_reduce)
#define MOVING()                                                                                   \
    FETCHING(shmem_atomic_fetch, s), FETCHING(shmem_atomic_swap, d, *s);                           \
    BOTH(shmem_atomic_set, d, *s);                                                                 \
    RESULT(d, shmem_fetch(s, 0)), RESULT(d, shmem_swap(d, *s, 0)), shmem_set(d, *s, 0)
#define COUNTING()                                                                                 \
    BOTH(shmem_atomic_add, d, 1), FETCHING(shmem_atomic_fetch_add, d, 1);                          \
    BOTH(shmem_atomic_inc, d), FETCHING(shmem_atomic_fetch_inc, d);                                \
    FETCHING(shmem_atomic_compare_swap, d, 0, 1);                                                  \
    shmem_add(d, 1, 0), RESULT(d, shmem_fadd(d, 1, 0)), RESULT(d, shmem_swap(d, 1, 0));            \
    shmem_inc(d, 0), RESULT(d, shmem_finc(d, 0)), RESULT(d, shmem_cswap(d, 0, 1, 0))
#define BITWISE()                                                                                  \
    BOTH(shmem_atomic_and, d, 1), FETCHING(shmem_atomic_fetch_and, d, 1);                          \
    BOTH(shmem_atomic_or, d, 1), FETCHING(shmem_atomic_fetch_or, d, 1);                            \
    BOTH(shmem_atomic_xor, d, 1), FETCHING(shmem_atomic_fetch_xor, d, 1)
#define WAITING()                                                                                  \
    shmem_wait_until(d, SHMEM_CMP_EQ, 1), shmem_test(d, SHMEM_CMP_EQ, 1);                          \
    ARRAYS(shmem_wait_until, , 1), ARRAYS(shmem_wait_until, _vector, d);                           \
    ARRAYS(shmem_test, , 1), ARRAYS(shmem_test, _vector, d)

uint64_t word[1];
size_t indices[1];

#define CALLER(T, name, family)                                                                    \
    void family##name(T *d, const T *s);                                                           \
    void family##name(T *d, const T *s) {                                                          \
        (void)s;                                                                                   \
        family();                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define UNSIGNED_WORDS(family) \
    CALLER(unsigned, _uint, family) CALLER(unsigned long, _ulong, family) \
    CALLER(unsigned long long, _ulonglong, family) CALLER(size_t, _size, family)
#define FIXED_WORDS(family) CALLER(int32_t, _int32, family) CALLER(int64_t, _int64, family)
#define WORDS(family) \
    UNSIGNED_WORDS(family) CALLER(int, _int, family) CALLER(long, _long, family) \
    CALLER(long long, _longlong, family)
#define REALS(family) CALLER(float, _float, family) CALLER(double, _double, family)
#define SHORTS(family) CALLER(short, _short, family) CALLER(unsigned short, _ushort, family)
#define BYTES(family) CALLER(signed char, _schar, family) CALLER(unsigned char, _uchar, family)

WORDS(STANDARD) REALS(STANDARD) SHORTS(STANDARD) BYTES(STANDARD)
CALLER(char, _char, STANDARD) CALLER(long double, _longdouble, STANDARD)
CALLER(shmem_detail_complexf_t, _complexf, SUMMING)
CALLER(shmem_detail_complexd_t, _complexd, SUMMING)
UNSIGNED_WORDS(MASKING) FIXED_WORDS(MASKING) SHORTS(MASKING) BYTES(MASKING)
WORDS(MOVING) REALS(MOVING)
WORDS(COUNTING)
UNSIGNED_WORDS(BITWISE) FIXED_WORDS(BITWISE)
WORDS(WAITING) SHORTS(WAITING)

int main(void) {
    static long work[SHMEM_SYNC_SIZE];
    shmem_sync(0, 0, 1, work);
    return shmem_sync(SHMEM_TEAM_WORLD);
}
/* clang-format on */
