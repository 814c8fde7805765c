/* At -O2, GCC leaves alone any loop whose length is not a known multiple of the vector's. */
#if defined(__OPTIMIZE__) && !defined(__clang__)
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic", "no-trapping-math")
#endif

#include "collective/loops.h"

#include "base/status.h"
#include "gpu/elements.h"

#include <float.h>

struct complex_wide {
    long double real;
    long double imaginary;
};

ELEMENT_INLINE long double tidy_wide(long double value) {
    return value == value ? value : __builtin_nanl("");
}

SCALAR_ELEMENTS(ELEMENT_COMBINERS)

/* An x87 number fills 10 of its 16 bytes, and a store leaves the rest as they were. */
static inline void clear_padding(comm_type_t type, void *dst, size_t bytes) {
    const bool padded = LDBL_MANT_DIG == 64 &&
                        (type == COMM_TYPE_LONG_DOUBLE || type == COMM_TYPE_COMPLEX_LONG_DOUBLE);
    for (size_t at = 0; padded && at < bytes; at += sizeof(long double)) {
        memset((char *)dst + at + 10, 0, sizeof(long double) - 10);
    }
}

#if defined(__clang__)
#define INDEPENDENT_TURNS _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

#define TARGET_baseline
#define TARGET_avx2 __attribute__((target("avx2")))
#define TARGET_avx512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define LOOP(operation, id, T, unit)                                                               \
    TARGET_##unit static void loop_##id##_##operation##_##unit(void *dst, const void *left,        \
                                                               const void *right, size_t bytes) {  \
        INDEPENDENT_TURNS                                                                          \
        for (size_t i = 0; i < bytes / sizeof(T); i++) {                                           \
            ((T *)dst)[i] =                                                                        \
                combine_##id##_##operation(((const T *)left)[i], ((const T *)right)[i]);           \
        }                                                                                          \
        clear_padding(COMM_TYPE_##id, dst, bytes);                                                 \
    }
#define LOOP_ENTRY(operation, id, unit) [COMM_##operation] = loop_##id##_##operation##_##unit,

#define HIGHEST(T)                                                                                 \
    (T)((T)-1 > 0 ? ~(__uint128_t)0                                                                \
                  : ~(__uint128_t)0 >> (8 * (sizeof(__uint128_t) - sizeof(T)) + 1))
#define REAL_IDENTITY(op)                                                                          \
    ((op) == COMM_MIN   ? __builtin_inff()                                                         \
     : (op) == COMM_MAX ? -__builtin_inff()                                                        \
                        : (float)((op) == COMM_PRODUCT))
#define IDENTITY_TRUTH(T, with) (T)(op == COMM_PRODUCT || op == COMM_MIN || op == COMM_AND)
#define IDENTITY_INTEGER(T, with)                                                                  \
    (T)(op == COMM_MIN   ? HIGHEST(T)                                                              \
        : op == COMM_MAX ? (T)~HIGHEST(T)                                                          \
        : op == COMM_AND ? (T)-1                                                                   \
                         : (T)(op == COMM_PRODUCT))
#define IDENTITY_REAL(T, with) (T) REAL_IDENTITY(op)
#define IDENTITY_NARROW(T, with) narrow_##with(REAL_IDENTITY(op))
#define IDENTITY_COMPLEX(T, with)                                                                  \
    { REAL_IDENTITY(op), 0 }

#define ELEMENT(id, name, T, family, with, suits_gpu, ...)                                         \
    static void identity_##id(void *dst, comm_op_t op) {                                           \
        const T identity = IDENTITY_##family(T, with);                                             \
        *(T *)dst = identity;                                                                      \
        clear_padding(COMM_TYPE_##id, dst, sizeof identity);                                       \
    }                                                                                              \
    static const struct element element_##id = {name,      sizeof(T),     _Alignof(T),             \
                                                suits_gpu, {__VA_ARGS__}, identity_##id};
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define PLAIN_ELEMENT(suits_gpu, id, name, T, operations, family, with)                            \
    operations(LOOP, id, T, baseline)                                                              \
    ELEMENT(id, name, T, family, with, suits_gpu, {operations(LOOP_ENTRY, id, baseline)},          \
            {operations(LOOP_ENTRY, id, baseline)}, {operations(LOOP_ENTRY, id, baseline)})
#define SCALAR_ELEMENT(...) PLAIN_ELEMENT(false, __VA_ARGS__)

#if defined(__x86_64__)
#define VECTOR_ELEMENT(id, name, T, operations, family, with)                                      \
    operations(LOOP, id, T, baseline)                                                              \
    operations(LOOP, id, T, avx2)                                                                  \
    operations(LOOP, id, T, avx512)                                                                \
    ELEMENT(id, name, T, family, with, true, {operations(LOOP_ENTRY, id, baseline)},               \
            {operations(LOOP_ENTRY, id, avx2)}, {operations(LOOP_ENTRY, id, avx512)})
#else
#define VECTOR_ELEMENT(...) PLAIN_ELEMENT(true, __VA_ARGS__)
#endif

VECTOR_ELEMENTS(VECTOR_ELEMENT)
SCALAR_ELEMENTS(SCALAR_ELEMENT)
/* clang-format on */

const struct element *cm_element_of(comm_type_t type) {
    switch (type) {
#define X(id, ...)                                                                                 \
    case COMM_TYPE_##id:                                                                           \
        return &element_##id;
        VECTOR_ELEMENTS(X)
        SCALAR_ELEMENTS(X)
#undef X
    default:
        return NULL;
    }
}

enum vector_unit cm_vector_unit(void) {
#if defined(__x86_64__)
    /* VBMI2 marks the CPUs that have the parts of AVX-512 used here, and keep their clock rate. */
    return __builtin_cpu_supports("avx512vbmi2") ? UNIT_AVX512
           : __builtin_cpu_supports("avx2")      ? UNIT_AVX2
                                                 : UNIT_BASELINE;
#else
    return UNIT_BASELINE;
#endif
}

reduction_loop_t cm_reduction_loop(comm_type_t type, comm_op_t op) {
    return op >= 0 && op < OPERATIONS ? cm_element_of(type)->loops[cm_vector_unit()][op] : NULL;
}

const char *cm_reduction_name(comm_op_t op) {
    static const char *const names[OPERATIONS] = {
#define X(operation, unused) [COMM_##operation] = "COMM_" #operation,
        ALL_OPERATIONS(X, ~)
#undef X
    };
    return op >= 0 && op < OPERATIONS ? names[op] : "an unknown one";
}

comm_status_t cm_reduction_explain(const struct element *element, comm_op_t op) {
    if (op < 0 || op >= OPERATIONS) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%d is no operation; use COMM_SUM, COMM_PRODUCT, COMM_MIN, COMM_MAX, "
                       "COMM_AND, COMM_OR or COMM_XOR",
                       op);
    }
    return op >= COMM_AND
               ? EXPLAIN(COMM_ERR_ARGUMENT,
                         "%s is a bitwise operation, which %s does not have; use an integer type",
                         cm_reduction_name(op), element->name)
               : EXPLAIN(COMM_ERR_ARGUMENT,
                         "%s needs an order, which %s does not have; use COMM_SUM or COMM_PRODUCT",
                         cm_reduction_name(op), element->name);
}

void cm_reduction_fill(comm_type_t type, comm_op_t op, void *dst, size_t bytes) {
    const struct element *const element = cm_element_of(type);
    if (bytes > 0) {
        element->identity(dst, op);
    }
    for (size_t done = element->bytes; done < bytes; done *= 2) {
        memcpy((char *)dst + done, dst, smaller(done, bytes - done));
    }
}
