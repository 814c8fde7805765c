/* Every type and operation, against the compiler's own arithmetic. */
#include "suites.h"

#include "../support/buffer.h"

#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>

/* Enough for a vector loop's body and its tail. */
#define COUNT 131

/* Small, so that any order of summing or multiplying them is exact in every type. */
static int sample(int rank, size_t i) {
    const int dice = (int)(((uint32_t)rank * 131 + (uint32_t)i) * UINT32_C(2654435761) >> 24);
    return rank < 3 ? dice % 7 - 3 : dice % 2 * 2 - 1;
}

static comm_memory_t memory_of_rank(int turn) {
    return trials_have(ORIGIN_GPU) && (comm_here() + turn) % 3 != 2 ? COMM_GPU : COMM_HOST;
}

/* Stands in for a host array, in the memory that the turn gives this locale. */
static void *lend(const void *host, size_t bytes, comm_memory_t where) {
    void *const buffer = buffer_new(bytes, 0, where);
    buffer_move(buffer, host, bytes, where);
    return buffer;
}

static void take_back(void *host, void *buffer, size_t bytes, comm_memory_t where) {
    buffer_move(host, buffer, bytes, where);
    buffer_free(buffer, where);
}

#define RING(a, b, op) ((op) == COMM_SUM ? (a) + (b) : (a) * (b))
#define ORDERED(a, b, op)                                                                          \
    ((op) == COMM_MIN   ? ((b) < (a) ? (b) : (a))                                                  \
     : (op) == COMM_MAX ? ((a) < (b) ? (b) : (a))                                                  \
                        : RING(a, b, op))
#define BITWISE(a, b, op)                                                                          \
    ((op) == COMM_AND   ? (a) & (b)                                                                \
     : (op) == COMM_OR  ? (a) | (b)                                                                \
     : (op) == COMM_XOR ? (a) ^ (b)                                                                \
                        : ORDERED(a, b, op))
#define LOGICAL(a, b, op)                                                                          \
    ((op) == COMM_XOR                                          ? (a) != (b)                        \
     : (op) == COMM_SUM || (op) == COMM_MAX || (op) == COMM_OR ? (a) || (b)                        \
                                                               : (a) && (b))

#define SAME(value) (value)
#define REAL_SAMPLE(rank, i) sample(rank, i)
#define TRUTH_SAMPLE(rank, i) (sample(rank, i) > 0)
#define COMPLEX_SAMPLE(rank, i)                                                                    \
    ((rank) < 3 ? (float)sample(rank, i) + (float)sample(rank, (i) + 1) * I : 1)

/* These two are exact for small integers and infinities. */
static comm_bfloat16_t to_bfloat16(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (comm_bfloat16_t){(uint16_t)(bits >> 16)};
}

static comm_half_t to_half(float value) {
    int exponent = 0;
    const float fraction = frexpf(fabsf(value), &exponent);
    const int magnitude = isinf(value) ? 0x7c00
                          : value == 0 ? 0
                                       : ((exponent + 13) << 10) + (int)(fraction * 2048);
    return (comm_half_t){(uint16_t)((signbit(value) ? 0x8000 : 0) | magnitude)};
}

#define EQUAL(a, b) ((a) == (b))
#define EQUAL_BITS(a, b) ((a).bits == (b).bits)

/* T is stored and A computed in. Rank 0 of the scan gets an identity: the last checks name it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TRY(name, T, A, store, equal, make, combine, last_op, lowest, highest)                     \
    static void try_##name(void) {                                                                 \
        for (comm_op_t op = COMM_SUM; op <= (last_op); op++) {                                     \
            const comm_memory_t where = memory_of_rank(op);                                        \
            T all[COUNT], below[COUNT];                                                            \
            for (size_t i = 0; i < COUNT; i++) {                                                   \
                all[i] = store((A)make(comm_here(), i));                                           \
            }                                                                                      \
            T *const total = lend(all, sizeof all, where);                                         \
            T *const prefix = lend(all, sizeof all, where);                                        \
            REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, total, prefix, COUNT, op, 0));               \
            REQUIRE_OK(comm_exclusive_scan(COMM_TEAM_ALL, prefix, prefix, COUNT, op, 0));          \
            take_back(all, total, sizeof all, where);                                              \
            take_back(below, prefix, sizeof all, where);                                           \
            for (size_t i = 0; i < COUNT; i++) {                                                   \
                A sum = op == COMM_MIN   ? (A)(highest)                                            \
                        : op == COMM_MAX ? (A)(lowest)                                             \
                        : op == COMM_AND ? (A)-1                                                   \
                                         : (A)(op == COMM_PRODUCT);                                \
                for (int rank = 0; rank < comm_num_locales(); rank++) {                            \
                    REQUIRE(rank != comm_here() || equal(below[i], store(sum)),                    \
                            "the scan of %s by %d is wrong at %zu", #T, op, i);                    \
                    const A operand = (A)make(rank, i);                                            \
                    sum = (A)combine(sum, operand, op);                                            \
                }                                                                                  \
                REQUIRE(equal(all[i], store(sum)), "%s by %d is wrong at %zu", #T, op, i);         \
            }                                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define INTEGER(X, name, T, lowest, highest)                                                       \
    X(name, T, T, SAME, EQUAL, REAL_SAMPLE, BITWISE, COMM_XOR, lowest, highest)
#define REAL(X, name, T, A, store, equal)                                                          \
    X(name, T, A, store, equal, REAL_SAMPLE, ORDERED, COMM_MAX, -INFINITY, INFINITY)
#define COMPLEX(X, name, T) X(name, T, T, SAME, EQUAL, COMPLEX_SAMPLE, RING, COMM_PRODUCT, 0, 0)

#ifdef __FLT16_MAX__
#define BUILT_IN_HALF(X) REAL(X, float16, _Float16, _Float16, SAME, EQUAL)
#else
#define BUILT_IN_HALF(X)
#endif

#define HIGHEST_128 (~(__uint128_t)0)
#define TYPES(X)                                                                                   \
    X(truth, bool, bool, SAME, EQUAL, TRUTH_SAMPLE, LOGICAL, COMM_XOR, false, true)                \
    INTEGER(X, char, char, CHAR_MIN, CHAR_MAX)                                                     \
    INTEGER(X, schar, signed char, SCHAR_MIN, SCHAR_MAX)                                           \
    INTEGER(X, uchar, unsigned char, 0, UCHAR_MAX)                                                 \
    INTEGER(X, short, short, SHRT_MIN, SHRT_MAX)                                                   \
    X(ushort, unsigned short, unsigned short, SAME, EQUAL, REAL_SAMPLE, WIDENED, COMM_XOR, 0,      \
      USHRT_MAX)                                                                                   \
    INTEGER(X, int, int, INT_MIN, INT_MAX)                                                         \
    INTEGER(X, uint, unsigned, 0, UINT_MAX)                                                        \
    INTEGER(X, long, long, LONG_MIN, LONG_MAX)                                                     \
    INTEGER(X, ulong, unsigned long, 0, ULONG_MAX)                                                 \
    INTEGER(X, llong, long long, LLONG_MIN, LLONG_MAX)                                             \
    INTEGER(X, ullong, unsigned long long, 0, ULLONG_MAX)                                          \
    INTEGER(X, int128, __int128_t, ~(HIGHEST_128 / 2), HIGHEST_128 / 2)                            \
    INTEGER(X, uint128, __uint128_t, 0, HIGHEST_128)                                               \
    REAL(X, float, float, float, SAME, EQUAL)                                                      \
    REAL(X, double, double, double, SAME, EQUAL)                                                   \
    REAL(X, ldouble, long double, long double, SAME, EQUAL)                                        \
    REAL(X, half, comm_half_t, float, to_half, EQUAL_BITS)                                         \
    REAL(X, bfloat16, comm_bfloat16_t, float, to_bfloat16, EQUAL_BITS)                             \
    BUILT_IN_HALF(X)                                                                               \
    COMPLEX(X, cfloat, float complex)                                                              \
    COMPLEX(X, cdouble, double complex)                                                            \
    COMPLEX(X, cldouble, long double complex)

/* Promoted to int, a product of two of them could overflow. */
#define WIDENED(a, b, op) BITWISE((unsigned)(a), (unsigned)(b), op)

TYPES(TRY)

START_TEST(every_type_is_reduced_by_each_of_its_operations) {
#define X(name, ...) try_##name();
    TYPES(X)
#undef X
}
END_TEST

/* Sums of these depend on their order, and some are NaNs with payloads or zeros with signs. */
static double awkward(size_t i) {
    const uint64_t dice = ((uint64_t)comm_here() << 32 | i) * UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t bits = i % 17 == 0   ? UINT64_C(0x7ff8) << 48 | dice >> 16
                          : i % 17 == 1 ? dice & UINT64_C(1) << 63
                                        : (dice & ~(UINT64_C(0x7fc) << 52)) | UINT64_C(0x3fc) << 52;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void expect_same_bits(size_t count, comm_op_t op, bool as_complex) {
    const size_t bytes = count * sizeof(double);
    double *const own = system_allocate(3 * bytes);
    double *const results[] = {own + count, own + 2 * count};
    for (size_t i = 0; i < count; i++) {
        own[i] = awkward(i);
    }
    /* Members arrive in another order the second time. */
    for (int turn = 0; turn < 2; turn++) {
        const comm_memory_t where = memory_of_rank(turn);
        double *const buffer = lend(own, bytes, where);
        double complex *const pairs = (double complex *)buffer;
        system_sleep(comm_here() % 2 == turn ? 0.001 : 0);
        REQUIRE_OK(as_complex ? comm_all_reduce(COMM_TEAM_ALL, pairs, pairs, count / 2, op, 0)
                              : comm_all_reduce(COMM_TEAM_ALL, buffer, buffer, count, op, 0));
        take_back(results[turn], buffer, bytes, where);
    }
    ck_assert_mem_eq(results[0], results[1], bytes);
    ck_assert(isnan(results[0][0]));
    REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, results[1], count, 0, 0));
    ck_assert_mem_eq(results[0], results[1], bytes);
    free(own);
}

START_TEST(all_members_get_the_same_bits_every_time) {
    for (size_t count = 30; count <= 30000; count *= 1000) {
        for (comm_op_t op = COMM_SUM; op <= COMM_MAX; op++) {
            expect_same_bits(count, op, false);
        }
        expect_same_bits(count, COMM_PRODUCT, true);
    }
    long double wide[2];
    memset(wide, comm_here(), sizeof wide);
    wide[0] = 1.0L / (comm_here() + 3);
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, wide, wide, 1, COMM_SUM, 0));
    memcpy(&wide[1], &wide[0], sizeof *wide);
    REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, &wide[1], 1, 0, 0));
    ck_assert_mem_eq(&wide[0], &wide[1], sizeof *wide);
}
END_TEST

/* As linking with -ffast-math does. */
static void flush_tiny_numbers(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
}

START_TEST(the_callers_rounding_does_not_change_the_bits) {
    const bool first = comm_here() == 0;
    float narrow[] = {first ? 1 : FLT_EPSILON / 1024, first ? FLT_MIN / 2 : 0};
    long double wide = first ? 1 : LDBL_EPSILON / 1024;
    fenv_t usual;
    fegetenv(&usual);
    fesetround(FE_UPWARD);
    flush_tiny_numbers();
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, narrow, narrow, 2, COMM_SUM, 0));
    REQUIRE_OK(
        comm_wait(comm_all_reduce(COMM_TEAM_ALL, &wide, &wide, 1, COMM_SUM, COMM_NONBLOCKING)));
    const volatile float little = FLT_EPSILON / 1024;
    const volatile float sum = 1 + little;
    const int rounding = fegetround();
    fesetenv(&usual);
    ck_assert(rounding == FE_UPWARD && sum > 1);
    ck_assert(narrow[0] == 1 && narrow[1] == FLT_MIN / 2 && wide == 1);
}
END_TEST

void suite_types(void) {
    harness_run_together(every_type_is_reduced_by_each_of_its_operations);
    harness_run_together(all_members_get_the_same_bits_every_time);
    harness_run_together(the_callers_rounding_does_not_change_the_bits);
}
