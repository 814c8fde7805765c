/* The types that can be reduced, and what each operation does to two elements. The CPU's loops and
 * the GPU's kernel are both made from this, and give the same bits. It is C and C++.
 *
 * Nothing here branches, so that the loops can be vectorised. Every NaN that a sum or product
 * gives is the same one, since processors differ in which they pass on. */
#ifndef CM_GPU_ELEMENTS_H
#define CM_GPU_ELEMENTS_H

#include <communication/abi.h>

#if defined(__HIP__) || defined(__CUDACC__)
#define ELEMENT_INLINE static __device__ inline __attribute__((always_inline))
#else
#define ELEMENT_INLINE static inline __attribute__((always_inline, unused))
#endif

/* A product must not fuse with a sum, which only some processors can do. GCC 12 fuses complex ones
 * whatever its options say, but not across a choice. */
#define UNFUSED(with, a, b) tidy_##with((a) * (b))

#define RING_OPERATIONS(X, ...) X(SUM, __VA_ARGS__) X(PRODUCT, __VA_ARGS__)
#define ORDERED_OPERATIONS(X, ...)                                                                 \
    RING_OPERATIONS(X, __VA_ARGS__) X(MIN, __VA_ARGS__) X(MAX, __VA_ARGS__)
#define ALL_OPERATIONS(X, ...)                                                                     \
    ORDERED_OPERATIONS(X, __VA_ARGS__) X(AND, __VA_ARGS__) X(OR, __VA_ARGS__) X(XOR, __VA_ARGS__)

/* The constant, the name, the type that holds one, its operations, how they are defined, and what
 * that definition needs. GPUs and vector units have the first list's, and not the second's. */
#define VECTOR_ELEMENTS(X)                                                                         \
    X(BOOL, "bool", uint8_t, ALL_OPERATIONS, TRUTH, ~)                                             \
    X(INT8, "int8_t", int8_t, ALL_OPERATIONS, INTEGER, uint32_t)                                   \
    X(UINT8, "uint8_t", uint8_t, ALL_OPERATIONS, INTEGER, uint32_t)                                \
    X(INT16, "int16_t", int16_t, ALL_OPERATIONS, INTEGER, uint32_t)                                \
    X(UINT16, "uint16_t", uint16_t, ALL_OPERATIONS, INTEGER, uint32_t)                             \
    X(INT32, "int32_t", int32_t, ALL_OPERATIONS, INTEGER, uint32_t)                                \
    X(UINT32, "uint32_t", uint32_t, ALL_OPERATIONS, INTEGER, uint32_t)                             \
    X(INT64, "int64_t", int64_t, ALL_OPERATIONS, INTEGER, uint64_t)                                \
    X(UINT64, "uint64_t", uint64_t, ALL_OPERATIONS, INTEGER, uint64_t)                             \
    X(FLOAT, "float", float, ORDERED_OPERATIONS, REAL, float)                                      \
    X(DOUBLE, "double", double, ORDERED_OPERATIONS, REAL, double)                                  \
    X(HALF, "half", uint16_t, ORDERED_OPERATIONS, NARROW, half)                                    \
    X(BFLOAT16, "bfloat16", uint16_t, ORDERED_OPERATIONS, NARROW, bfloat16)                        \
    X(COMPLEX_FLOAT, "float complex", struct complex_float, RING_OPERATIONS, COMPLEX, float)       \
    X(COMPLEX_DOUBLE, "double complex", struct complex_double, RING_OPERATIONS, COMPLEX, double)

#define SCALAR_ELEMENTS(X)                                                                         \
    X(INT128, "__int128", __int128_t, ALL_OPERATIONS, INTEGER, __uint128_t)                        \
    X(UINT128, "unsigned __int128", __uint128_t, ALL_OPERATIONS, INTEGER, __uint128_t)             \
    X(LONG_DOUBLE, "long double", long double, ORDERED_OPERATIONS, REAL, wide)                     \
    X(COMPLEX_LONG_DOUBLE, "long double complex", struct complex_wide, RING_OPERATIONS, COMPLEX,   \
      wide)

struct complex_float {
    float real;
    float imaginary;
};

struct complex_double {
    double real;
    double imaginary;
};

ELEMENT_INLINE float tidy_float(float value) {
    return value == value ? value : __builtin_nanf("");
}

ELEMENT_INLINE double tidy_double(double value) {
    return value == value ? value : __builtin_nan("");
}

ELEMENT_INLINE uint32_t bits_of_float(float value) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

ELEMENT_INLINE float float_of_bits(uint32_t bits) {
    float value = 0;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* With a conditional, compilers would compute only the chosen value, behind a branch. */
ELEMENT_INLINE uint32_t choose_bits(int condition, uint32_t yes, uint32_t no) {
    const uint32_t mask = 0U - (uint32_t)condition;
    return (yes & mask) | (no & ~mask);
}

/* The exponents of a float and a half have biases that differ by this much. */
#define HALF_REBIAS (UINT32_C(112) << 23)
#define FLOAT_INFINITY UINT32_C(0x7f800000)

ELEMENT_INLINE float widen_half(uint16_t half) {
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00U ? 2 : 1) * HALF_REBIAS;
    const uint32_t tiny = bits_of_float((float)(int32_t)magnitude * (1.0F / 16777216));
    return float_of_bits((half & 0x8000U) << 16 | choose_bits(magnitude < 0x400U, tiny, normal));
}

/* To the nearest, with ties to even. Adding a half leaves a tiny value in the lowest bits. */
ELEMENT_INLINE uint16_t narrow_half(float value) {
    const uint32_t magnitude = bits_of_float(value) & 0x7fffffffU;
    const uint32_t normal = (magnitude - HALF_REBIAS + 0xfffU + (magnitude >> 13 & 1)) >> 13;
    const uint32_t tiny = bits_of_float(float_of_bits(magnitude) + 0.5F) - bits_of_float(0.5F);
    const uint32_t rounded = choose_bits(magnitude < HALF_REBIAS + (UINT32_C(1) << 23), tiny,
                                         normal < 0x7c00U ? normal : 0x7c00U);
    return (uint16_t)choose_bits(magnitude > FLOAT_INFINITY, 0x7e00U,
                                 (bits_of_float(value) >> 16 & 0x8000U) | rounded);
}

ELEMENT_INLINE float widen_bfloat16(uint16_t bfloat16) {
    return float_of_bits((uint32_t)bfloat16 << 16);
}

ELEMENT_INLINE uint16_t narrow_bfloat16(float value) {
    const uint32_t bits = bits_of_float(value);
    return (uint16_t)choose_bits((bits & 0x7fffffffU) > FLOAT_INFINITY, 0x7fc0U,
                                 (bits + 0x7fffU + (bits >> 16 & 1)) >> 16);
}

/* A NaN wins, whichever side it is on. */
#define LOSES_TO_LOWER(a, b) ((int)((b) < (a)) | (int)((b) != (b)))
#define LOSES_TO_HIGHER(a, b) ((int)((a) < (b)) | (int)((b) != (b)))

/* Each gives the result for the elements `a` and `b`. Integers wrap. */
#define TRUTH_SUM(T, with) (T)(a | b)
#define TRUTH_PRODUCT(T, with) (T)(a & b)
#define TRUTH_MIN TRUTH_PRODUCT
#define TRUTH_MAX TRUTH_SUM
#define TRUTH_AND TRUTH_PRODUCT
#define TRUTH_OR TRUTH_SUM
#define TRUTH_XOR(T, with) (T)(a ^ b)
#define INTEGER_SUM(T, with) (T)((with)a + (with)b)
#define INTEGER_PRODUCT(T, with) (T)((with)a * (with)b)
#define INTEGER_MIN(T, with) (T)(b < a ? b : a)
#define INTEGER_MAX(T, with) (T)(a < b ? b : a)
#define INTEGER_AND TRUTH_AND
#define INTEGER_OR TRUTH_OR
#define INTEGER_XOR TRUTH_XOR
#define REAL_SUM(T, with) tidy_##with(a + b)
#define REAL_PRODUCT(T, with) tidy_##with(a *b)
#define REAL_MIN(T, with) (LOSES_TO_LOWER(a, b) ? b : a)
#define REAL_MAX(T, with) (LOSES_TO_HIGHER(a, b) ? b : a)
#define NARROW_SUM(T, with) narrow_##with(widen_##with(a) + widen_##with(b))
#define NARROW_PRODUCT(T, with) narrow_##with(widen_##with(a) * widen_##with(b))
#define NARROW_MIN(T, with) (T) choose_bits(LOSES_TO_LOWER(widen_##with(a), widen_##with(b)), b, a)
#define NARROW_MAX(T, with) (T) choose_bits(LOSES_TO_HIGHER(widen_##with(a), widen_##with(b)), b, a)
#define COMPLEX_SUM(T, with)                                                                       \
    { tidy_##with(a.real + b.real), tidy_##with(a.imaginary + b.imaginary) }
#define COMPLEX_PRODUCT(T, with)                                                                   \
    {                                                                                              \
        tidy_##with(UNFUSED(with, a.real, b.real) - UNFUSED(with, a.imaginary, b.imaginary)),      \
            tidy_##with(UNFUSED(with, a.real, b.imaginary) + UNFUSED(with, a.imaginary, b.real))   \
    }

/* Defines combine_TYPE_OPERATION for each operation of an element. */
#define ELEMENT_COMBINER(operation, id, T, family, with)                                           \
    ELEMENT_INLINE T combine_##id##_##operation(T a, T b) {                                        \
        const T result = family##_##operation(T, with);                                            \
        return result;                                                                             \
    }
#define ELEMENT_COMBINERS(id, name, T, operations, family, with)                                   \
    operations(ELEMENT_COMBINER, id, T, family, with)

VECTOR_ELEMENTS(ELEMENT_COMBINERS)

#endif
