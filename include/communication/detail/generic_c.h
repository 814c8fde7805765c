/* Type-generic calls in C. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_GENERIC_C_H
#define COMMUNICATION_DETAIL_GENERIC_C_H

#include <communication/detail/inline.h>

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

#ifdef COMM_SHORT_NAMES
#define copy(dst, src, numElems, flags) comm_copy(dst, src, numElems, flags)
#endif

#endif
