/* Type-generic collectives in C. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_COLLECTIVE_C_H
#define COMMUNICATION_DETAIL_COLLECTIVE_C_H

#include <communication/detail/generic_c.h>
#include <communication/detail/narrow.h>

/* The comm_type_t by which a value is reduced, or 0. */
/* clang-format off */
#define COMM_DETAIL_REDUCED_TYPE(value)                                                            \
    (__extension__ _Generic(((void)0, (value)),                                                    \
        COMM_DETAIL_BUILT_IN_NARROW(COMM_DETAIL_ASSOCIATION)                                       \
        comm_half_t: COMM_TYPE_HALF,               comm_bfloat16_t: COMM_TYPE_BFLOAT16,            \
        _Bool: COMM_TYPE_BOOL,                     long double: COMM_TYPE_LONG_DOUBLE,             \
        __int128_t: COMM_TYPE_INT128,              __uint128_t: COMM_TYPE_UINT128,                 \
        float _Complex: COMM_TYPE_COMPLEX_FLOAT,   double _Complex: COMM_TYPE_COMPLEX_DOUBLE,      \
        long double _Complex: COMM_TYPE_COMPLEX_LONG_DOUBLE,                                       \
        default: COMM_DETAIL_TYPE(value)))
#define COMM_DETAIL_ASSOCIATION(type, constant) type: (constant),
/* clang-format on */

#define COMM_DETAIL_REDUCTION(function, team, dst, src, numElems, ...)                             \
    ((void)COMM_DETAIL_ELEMENT_SIZE(dst, src),                                                     \
     COMM_DETAIL_REQUIRE(COMM_DETAIL_REDUCED_TYPE(*(dst)) != 0,                                    \
                         "a reduction needs an arithmetic type, half or bfloat16"),                \
     function((team), COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems),                    \
              COMM_DETAIL_REDUCED_TYPE(*(dst)), __VA_ARGS__, COMM_DETAIL_SITE))

#define COMM_DETAIL_SHARES(function, team, dst, src, numElems, flags)                              \
    function((team), COMM_DETAIL_OUT(dst), COMM_DETAIL_PLAIN(src), (numElems),                     \
             COMM_DETAIL_ELEMENT_SIZE(dst, src), (flags), COMM_DETAIL_SITE)

#define comm_reduce(...) COMM_DETAIL_REDUCTION(communication_reduce, __VA_ARGS__)

#define comm_broadcast(team, buffer, numElems, root, flags)                                        \
    communication_broadcast((team), COMM_DETAIL_OUT(buffer), (numElems),                           \
                            COMM_DETAIL_ELEMENT_SIZE(buffer, buffer), (root), (flags),             \
                            COMM_DETAIL_SITE)

#define comm_all_gather_counts(team, dst, counts, src, flags)                                      \
    communication_all_gather_counts((team), COMM_DETAIL_OUT(dst), (counts),                        \
                                    COMM_DETAIL_PLAIN(src), COMM_DETAIL_ELEMENT_SIZE(dst, src),    \
                                    (flags), COMM_DETAIL_SITE)

#define comm_all_to_all_counts(team, dst, dst_counts, src, src_counts, flags)                      \
    communication_all_to_all_counts((team), COMM_DETAIL_OUT(dst), (dst_counts),                    \
                                    COMM_DETAIL_PLAIN(src), (src_counts),                          \
                                    COMM_DETAIL_ELEMENT_SIZE(dst, src), (flags), COMM_DETAIL_SITE)

#endif
