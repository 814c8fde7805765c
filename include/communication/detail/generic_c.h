/* Type-generic calls in C. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_GENERIC_C_H
#define COMMUNICATION_DETAIL_GENERIC_C_H

#include <communication/detail/atomic.h>

#include <limits.h>

/* The comma makes an array a pointer, and strips qualifiers, _Atomic among them. */
#define COMM_DETAIL_VALUE_TYPE(value) __typeof__(((void)0, (value)))

/* Equal for integers of one width and sign, and 0 for everything else. */
/* clang-format off */
#define COMM_DETAIL_INTEGER_CLASS(value)                                                           \
    _Generic(((void)0, (value)),                                                                   \
             char: CHAR_MIN < 0 ? -1 : 1,                                                          \
             signed char: -1,                    unsigned char: 1,                                 \
             short: -(int)sizeof(short),         unsigned short: (int)sizeof(short),               \
             int: -(int)sizeof(int),             unsigned: (int)sizeof(int),                       \
             long: -(int)sizeof(long),           unsigned long: (int)sizeof(long),                 \
             long long: -(int)sizeof(long long), unsigned long long: (int)sizeof(long long),       \
             default: 0)
/* clang-format on */

#define COMM_DETAIL_SAME_ELEMENT(a, b)                                                             \
    (__builtin_types_compatible_p(__typeof__(*(a)), __typeof__(*(b))) ||                           \
     (__builtin_types_compatible_p(COMM_DETAIL_VALUE_TYPE(*(a)), COMM_DETAIL_VALUE_TYPE(*(b))) &&  \
      sizeof(__typeof__(*(a))) == sizeof(__typeof__(*(b)))) ||                                     \
     (COMM_DETAIL_INTEGER_CLASS(*(a)) != 0 &&                                                      \
      COMM_DETAIL_INTEGER_CLASS(*(a)) == COMM_DETAIL_INTEGER_CLASS(*(b))))

/* The element size of `a`. It compiles only if `b` has the same element type, and that is not void.
 */
#define COMM_DETAIL_ELEMENT_SIZE(a, b)                                                             \
    ((void)sizeof(struct {                                                                         \
         _Static_assert(!__builtin_types_compatible_p(__typeof__(*(a)), void),                     \
                        "void has no element size: use comm_copy_bytes");                          \
         _Static_assert(COMM_DETAIL_SAME_ELEMENT(a, b), "the pointers' element types differ");     \
         char unused;                                                                              \
     }),                                                                                           \
     sizeof(__typeof__(*(a))))

/* By way of a number, which sheds qualifiers without a warning. */
#define COMM_DETAIL_PLAIN(p) ((const void *)(uintptr_t)(p))
/* Clang takes a variable for uninitialised after a call that saw it as const. */
#define COMM_DETAIL_OUT(p) ((void *)(uintptr_t)(p))

#define comm_copy(dst, src, numElems, flags)                                                       \
    communication_inline_copy(COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems),            \
                              COMM_DETAIL_ELEMENT_SIZE(dst, src), (flags), COMM_DETAIL_SITE)

#define comm_on(p, locale)                                                                         \
    ((COMM_DETAIL_VALUE_TYPE(p))communication_inline_on((uintptr_t)(p), (locale)))
#define comm_global(p) ((COMM_DETAIL_VALUE_TYPE(p))communication_global(COMM_DETAIL_PLAIN(p)))
#define comm_local(g)                                                                              \
    ((COMM_DETAIL_VALUE_TYPE(g))communication_local(COMM_DETAIL_PLAIN(g), COMM_DETAIL_SITE))

#define comm_prefetch(src, numElems)                                                               \
    communication_prefetch(COMM_DETAIL_PLAIN(src), (numElems), COMM_DETAIL_ELEMENT_SIZE(src, src), \
                           COMM_DETAIL_SITE)

#define comm_aggregator_copy(aggregator, dst, src, numElems)                                       \
    communication_inline_aggregator_copy((aggregator), COMM_DETAIL_OUT(dst),                       \
                                         COMM_DETAIL_PLAIN(src), (numElems),                       \
                                         COMM_DETAIL_ELEMENT_SIZE(dst, src), COMM_DETAIL_SITE)

/* The comm_type_t of a value, or 0. */
#define COMM_DETAIL_TYPE(value)                                                                    \
    (__builtin_types_compatible_p(COMM_DETAIL_VALUE_TYPE(value), float)    ? COMM_TYPE_FLOAT       \
     : __builtin_types_compatible_p(COMM_DETAIL_VALUE_TYPE(value), double) ? COMM_TYPE_DOUBLE      \
     : COMM_DETAIL_INTEGER_CLASS(value) < 0 ? 0x10 - COMM_DETAIL_INTEGER_CLASS(value)              \
                                            : COMM_DETAIL_INTEGER_CLASS(value))

#define COMM_DETAIL_REQUIRE(condition, message)                                                    \
    ((void)sizeof(struct {                                                                         \
        _Static_assert(condition, message);                                                        \
        char unused;                                                                               \
    }))

/* ---- Shapes ---- */

/* The commas of a compound literal split a macro's arguments, so the arrays pass through in a
 * variadic tail, and `indices` is found by counting from its end. */
#define COMM_DETAIL_THIRD_LAST_3(indices, count, flags) indices
#define COMM_DETAIL_THIRD_LAST_4(a, ...) COMM_DETAIL_THIRD_LAST_3(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_5(a, ...) COMM_DETAIL_THIRD_LAST_4(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_6(a, ...) COMM_DETAIL_THIRD_LAST_5(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_7(a, ...) COMM_DETAIL_THIRD_LAST_6(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_8(a, ...) COMM_DETAIL_THIRD_LAST_7(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_9(a, ...) COMM_DETAIL_THIRD_LAST_8(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_10(a, ...) COMM_DETAIL_THIRD_LAST_9(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_11(a, ...) COMM_DETAIL_THIRD_LAST_10(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_12(a, ...) COMM_DETAIL_THIRD_LAST_11(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_13(a, ...) COMM_DETAIL_THIRD_LAST_12(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_14(a, ...) COMM_DETAIL_THIRD_LAST_13(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_15(a, ...) COMM_DETAIL_THIRD_LAST_14(__VA_ARGS__)
#define COMM_DETAIL_THIRD_LAST_16(a, ...) COMM_DETAIL_THIRD_LAST_15(__VA_ARGS__)
#define COMM_DETAIL_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...)               \
    COMM_DETAIL_THIRD_LAST_##count
#define COMM_DETAIL_THIRD_LAST(...)                                                                \
    COMM_DETAIL_PICK(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2)(__VA_ARGS__)

#define COMM_DETAIL_INDEX_TYPE(indices)                                                            \
    (COMM_DETAIL_REQUIRE(COMM_DETAIL_INTEGER_CLASS(*(indices)) != 0, "indices must be integers"),  \
     COMM_DETAIL_TYPE(*(indices)))

#define comm_copy_strided(dst, src, ...)                                                           \
    communication_inline_strided(COMM_DETAIL_SITE, COMM_DETAIL_ELEMENT_SIZE(dst, src),             \
                                 COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), __VA_ARGS__)

#define COMM_DETAIL_INDEXED(scatter, dst, src, ...)                                                \
    communication_inline_indexed(COMM_DETAIL_SITE, scatter, COMM_DETAIL_ELEMENT_SIZE(dst, src),    \
                                 COMM_DETAIL_INDEX_TYPE(COMM_DETAIL_THIRD_LAST(__VA_ARGS__)),      \
                                 COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), __VA_ARGS__)
#define comm_copy_gather(dst, src, ...) COMM_DETAIL_INDEXED(0, dst, src, __VA_ARGS__)
#define comm_copy_scatter(dst, src, ...) COMM_DETAIL_INDEXED(1, dst, src, __VA_ARGS__)

/* ---- Atomics and signals ---- */

#define COMM_DETAIL_WORD_TYPE(p)                                                                   \
    (COMM_DETAIL_REQUIRE((COMM_DETAIL_TYPE(*(p)) & 0xc) != 0,                                      \
                         "the word must be a 32- or 64-bit integer, a float or a double"),         \
     COMM_DETAIL_TYPE(*(p)))

/* The bits of a value, converted to what `p` points to. */
#define COMM_DETAIL_BITS(p, value)                                                                 \
    communication_word_read((uintptr_t)(COMM_DETAIL_VALUE_TYPE(*(p))[1]){(value)}, sizeof *(p))

/* `old` may be NULL, which has no element type to compare. */
#define COMM_DETAIL_OR_TARGET(old, target)                                                         \
    _Generic(((void)0, (old)), void * : (target), int : (target), default : (old))

#define COMM_DETAIL_ATOMIC_CALL(operation, target, operand, expected, old, flags)                  \
    ((void)COMM_DETAIL_ELEMENT_SIZE(target, COMM_DETAIL_OR_TARGET(old, target)),                   \
     COMM_DETAIL_REQUIRE((operation) < COMM_ATOMIC_AND || COMM_DETAIL_INTEGER_CLASS(*(target)),    \
                         "a bitwise operation needs an integer"),                                  \
     communication_inline_atomic(operation, COMM_DETAIL_WORD_TYPE(target),                         \
                                 COMM_DETAIL_PLAIN(target), COMM_DETAIL_BITS(target, operand),     \
                                 COMM_DETAIL_BITS(target, expected), COMM_DETAIL_OUT(old),         \
                                 (flags), COMM_DETAIL_SITE))

#define COMM_DETAIL_UPDATE(operation, target, value, old, flags)                                   \
    COMM_DETAIL_ATOMIC_CALL(operation, target, value, 0, old, flags)
#define comm_atomic_compare_exchange(target, expected, desired, old, flags)                        \
    COMM_DETAIL_ATOMIC_CALL(COMM_ATOMIC_COMPARE_EXCHANGE, target, desired, expected, old, flags)
#define comm_atomic_load(target, out, flags)                                                       \
    COMM_DETAIL_ATOMIC_CALL(COMM_ATOMIC_LOAD, target, 0, 0, out, flags)
#define comm_atomic_store(target, value, flags)                                                    \
    COMM_DETAIL_ATOMIC_CALL(COMM_ATOMIC_STORE, target, value, 0, (void *)0, flags)

#define comm_copy_signal(dst, src, numElems, signal, value, how, flags)                            \
    (COMM_DETAIL_REQUIRE(COMM_DETAIL_TYPE(*(signal)) == COMM_TYPE_UINT64,                          \
                         "the signal must be a uint64_t"),                                         \
     communication_inline_copy_signal(COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems),    \
                                      COMM_DETAIL_ELEMENT_SIZE(dst, src),                          \
                                      COMM_DETAIL_PLAIN(signal), (value), (how), (flags),          \
                                      COMM_DETAIL_SITE))

#define comm_wait_until(p, compare, value)                                                         \
    communication_wait_until(COMM_DETAIL_PLAIN(p), COMM_DETAIL_WORD_TYPE(p), (compare),            \
                             COMM_DETAIL_BITS(p, value), COMM_DETAIL_SITE)

/* ---- On a stream ---- */

#define comm_copy_on_stream(dst, src, numElems, flags, stream)                                     \
    communication_copy_on_stream(COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems),         \
                                 COMM_DETAIL_ELEMENT_SIZE(dst, src), (flags), (stream),            \
                                 COMM_DETAIL_SITE)

COMM_DETAIL_INLINE comm_status_t communication_inline_strided_on_stream(
    const char *file, int32_t line, size_t size, void *dst, const void *src,
    const ptrdiff_t dst_strides[], const ptrdiff_t src_strides[], const size_t counts[], int rank,
    comm_flags_t flags, void *stream) {
    return communication_copy_strided_on_stream(dst, src, dst_strides, src_strides, counts, rank,
                                                size, flags, stream, file, line);
}

#define comm_copy_strided_on_stream(dst, src, ...)                                                 \
    communication_inline_strided_on_stream(COMM_DETAIL_SITE, COMM_DETAIL_ELEMENT_SIZE(dst, src),   \
                                           COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src),           \
                                           __VA_ARGS__)

#define comm_copy_signal_on_stream(dst, src, numElems, signal, value, how, flags, stream)          \
    (COMM_DETAIL_REQUIRE(COMM_DETAIL_TYPE(*(signal)) == COMM_TYPE_UINT64,                          \
                         "the signal must be a uint64_t"),                                         \
     communication_copy_signal_on_stream(COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems), \
                                         COMM_DETAIL_ELEMENT_SIZE(dst, src),                       \
                                         (uint64_t *)(uintptr_t)(signal), (value), (how), (flags), \
                                         (stream), COMM_DETAIL_SITE))

#define comm_wait_until_on_stream(p, compare, value, stream)                                       \
    communication_wait_until_on_stream(COMM_DETAIL_PLAIN(p), COMM_DETAIL_WORD_TYPE(p), (compare),  \
                                       COMM_DETAIL_BITS(p, value), (stream), COMM_DETAIL_SITE)

#ifdef COMM_SHORT_NAMES
#define copy(dst, src, numElems, flags) comm_copy(dst, src, numElems, flags)
#endif

#endif
