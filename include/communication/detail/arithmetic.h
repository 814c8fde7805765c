/* What flags, types and operations mean, for the host and kernels alike. Not for direct use.
 * A value travels as its bits, a 4-byte one in the low half. */
#ifndef COMMUNICATION_DETAIL_ARITHMETIC_H
#define COMMUNICATION_DETAIL_ARITHMETIC_H

#include <communication/abi.h>
#include <communication/detail/address.h>

#ifdef __cplusplus
#define COMM_DETAIL_NUMBER(p) reinterpret_cast<uintptr_t>(p)
#define COMM_DETAIL_POINTER(type, number) reinterpret_cast<type>(number)
#define COMM_DETAIL_CONVERT(type, value) static_cast<type>(value)
#else
#define COMM_DETAIL_NUMBER(p) ((uintptr_t)(p))
#define COMM_DETAIL_POINTER(type, number) ((type)(number))
#define COMM_DETAIL_CONVERT(type, value) ((type)(value))
#endif

#define COMM_DETAIL_LIKELY(condition) __builtin_expect(!!(condition), 1)

COMM_DETAIL_PURE int communication_copy_flags_valid(comm_flags_t flags) {
    return (flags & ~(COMM_CACHED | COMM_UNCACHED | COMM_NONBLOCKING | COMM_UNORDERED |
                      COMM_PROMPT)) == 0 &&
           (flags & (COMM_CACHED | COMM_UNCACHED)) != (COMM_CACHED | COMM_UNCACHED);
}

COMM_DETAIL_PURE int communication_atomic_flags_valid(comm_flags_t flags) {
    const comm_flags_t ordering = flags & (COMM_ACQUIRE | COMM_RELEASE);
    return communication_copy_flags_valid(flags & ~(ordering | COMM_RELAXED)) &&
           (ordering == 0 || (flags & (COMM_RELAXED | COMM_UNORDERED)) == 0);
}

COMM_DETAIL_PURE size_t communication_type_size(comm_type_t type) {
    return COMM_DETAIL_CONVERT(size_t, type & COMM_TYPE_SIZE_MASK);
}

COMM_DETAIL_PURE int communication_type_is_real(comm_type_t type) {
    return type == COMM_TYPE_FLOAT || type == COMM_TYPE_DOUBLE;
}

COMM_DETAIL_PURE double communication_real_of(comm_type_t type, uint64_t bits) {
    const uint32_t low = COMM_DETAIL_CONVERT(uint32_t, bits);
    float narrow = 0;
    double wide = 0;
    __builtin_memcpy(&narrow, &low, sizeof narrow);
    __builtin_memcpy(&wide, &bits, sizeof wide);
    return type == COMM_TYPE_FLOAT ? COMM_DETAIL_CONVERT(double, narrow) : wide;
}

COMM_DETAIL_PURE uint64_t communication_bits_of_real(comm_type_t type, double wide) {
    const float narrow = COMM_DETAIL_CONVERT(float, wide);
    uint32_t low = 0;
    uint64_t bits = 0;
    __builtin_memcpy(&low, &narrow, sizeof low);
    __builtin_memcpy(&bits, &wide, sizeof bits);
    return type == COMM_TYPE_FLOAT ? low : bits;
}

COMM_DETAIL_PURE int communication_is_less(comm_type_t type, uint64_t a, uint64_t b) {
    /* Flipping the sign bit orders signed numbers as unsigned ones. */
    const uint64_t sign = type == COMM_TYPE_INT64   ? UINT64_C(1) << 63
                          : type == COMM_TYPE_INT32 ? UINT64_C(1) << 31
                                                    : 0;
    return communication_type_is_real(type)
               ? communication_real_of(type, a) < communication_real_of(type, b)
               : (a ^ sign) < (b ^ sign);
}

COMM_DETAIL_PURE int communication_compare(comm_type_t type, uint64_t a, comm_compare_t compare,
                                           uint64_t b) {
    const int equal = communication_type_is_real(type)
                          ? communication_real_of(type, a) == communication_real_of(type, b)
                          : a == b;
    if (compare == COMM_EQ || compare == COMM_NE) {
        return equal == (compare == COMM_EQ);
    }
    const int less = compare == COMM_LT || compare == COMM_LE;
    return communication_is_less(type, less ? a : b, less ? b : a) ||
           (equal && (compare == COMM_LE || compare == COMM_GE));
}

/* The new value, for a minimum, a maximum, a bitwise operation, or a sum or difference of reals. */
COMM_DETAIL_PURE uint64_t communication_atomic_combine(comm_atomic_t operation, comm_type_t type,
                                                       uint64_t old, uint64_t operand) {
    if (operation >= COMM_ATOMIC_AND) {
        return operation == COMM_ATOMIC_AND  ? old & operand
               : operation == COMM_ATOMIC_OR ? old | operand
                                             : old ^ operand;
    }
    if (operation == COMM_ATOMIC_MIN) {
        return communication_is_less(type, operand, old) ? operand : old;
    }
    if (operation == COMM_ATOMIC_MAX) {
        return communication_is_less(type, old, operand) ? operand : old;
    }
    const double a = communication_real_of(type, old);
    const double b = communication_real_of(type, operand);
    return communication_bits_of_real(type, operation == COMM_ATOMIC_ADD ? a + b : a - b);
}

#endif
