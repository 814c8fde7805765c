/* Type-generic collectives in C++11. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_COLLECTIVE_CXX_H
#define COMMUNICATION_DETAIL_COLLECTIVE_CXX_H

#include <communication/detail/generic_cxx.h>
#include <communication/detail/narrow.h>

#include <utility>

namespace communication {
namespace detail {

template <comm_type_t type>
using type_constant = std::integral_constant<comm_type_t, type>;

/* The vendors' classes are known by their names and complex ones by their members, so that no
 * header of theirs is needed. */
#define COMM_DETAIL_NAMED_CLASS(name, type)                                                        \
    template <class T>                                                                             \
    type_constant<sizeof(T) == 2 ? (type) : 0> class_type(T *, struct T::name * = nullptr);
COMM_DETAIL_NAMED_CLASS(__half, COMM_TYPE_HALF)
COMM_DETAIL_NAMED_CLASS(__nv_bfloat16, COMM_TYPE_BFLOAT16)
COMM_DETAIL_NAMED_CLASS(__hip_bfloat16, COMM_TYPE_BFLOAT16)
COMM_DETAIL_NAMED_CLASS(hip_bfloat16, COMM_TYPE_BFLOAT16)
#undef COMM_DETAIL_NAMED_CLASS

template <class T, class Part = typename T::value_type, class = decltype(std::declval<T>().imag())>
type_constant<sizeof(T) != 2 * sizeof(Part)            ? 0
              : std::is_same<Part, float>::value       ? COMM_TYPE_COMPLEX_FLOAT
              : std::is_same<Part, double>::value      ? COMM_TYPE_COMPLEX_DOUBLE
              : std::is_same<Part, long double>::value ? COMM_TYPE_COMPLEX_LONG_DOUBLE
                                                       : 0>
class_type(T *);

type_constant<0> class_type(...);

/* The comm_type_t by which a T is reduced, or 0. */
template <class T>
struct reduced_type
    : type_constant<type_of<T>() | decltype(class_type(static_cast<T *>(nullptr)))::value> {};

#define COMM_DETAIL_REDUCED(T, type)                                                               \
    __extension__ template <>                                                                      \
    struct reduced_type<T> : type_constant<(type)> {};
COMM_DETAIL_BUILT_IN_NARROW(COMM_DETAIL_REDUCED)
COMM_DETAIL_REDUCED(comm_half_t, COMM_TYPE_HALF)
COMM_DETAIL_REDUCED(comm_bfloat16_t, COMM_TYPE_BFLOAT16)
COMM_DETAIL_REDUCED(bool, COMM_TYPE_BOOL)
COMM_DETAIL_REDUCED(long double, COMM_TYPE_LONG_DOUBLE)
COMM_DETAIL_REDUCED(__int128_t, COMM_TYPE_INT128)
COMM_DETAIL_REDUCED(__uint128_t, COMM_TYPE_UINT128)
COMM_DETAIL_REDUCED(__complex__ float, COMM_TYPE_COMPLEX_FLOAT)
COMM_DETAIL_REDUCED(__complex__ double, COMM_TYPE_COMPLEX_DOUBLE)
COMM_DETAIL_REDUCED(__complex__ long double, COMM_TYPE_COMPLEX_LONG_DOUBLE)
#undef COMM_DETAIL_REDUCED

/* Some vendors' classes have a copy assignment of their own, though they are plain bits. */
template <class T, class U>
using if_movable_t = typename std::enable_if<(std::is_trivially_copyable<element_t<T>>::value ||
                                              reduced_type<element_t<T>>::value != 0) &&
                                                 same_element<element_t<T>, element_t<U>>(),
                                             comm_status_t>::type;

template <class T>
constexpr comm_type_t checked_reduced_type() {
    static_assert(reduced_type<element_t<T>>::value != 0,
                  "a reduction needs an arithmetic type, half or bfloat16");
    return reduced_type<element_t<T>>::value;
}

/* `stream` is one argument or none. */
template <class Function, class T, class U, class... Stream>
inline if_movable_t<T, U> reduction(const char *file, int32_t line, Function function,
                                    comm_team_t team, T *dst, U *src, std::size_t count,
                                    comm_op_t op, comm_flags_t flags, Stream... stream) {
    return function(team, out(dst), plain(src), count, checked_reduced_type<T>(), op, flags,
                    stream..., file, line);
}

template <class T, class U>
inline if_movable_t<T, U> reduce(const char *file, int32_t line, comm_team_t team, T *dst, U *src,
                                 std::size_t count, comm_op_t op, int root, comm_flags_t flags) {
    return communication_reduce(team, out(dst), plain(src), count, checked_reduced_type<T>(), op,
                                root, flags, file, line);
}

template <class Function, class T, class U>
inline if_movable_t<T, U> shares(const char *file, int32_t line, Function function,
                                 comm_team_t team, T *dst, U *src, std::size_t count,
                                 comm_flags_t flags) {
    return function(team, out(dst), plain(src), count, sizeof(T), flags, file, line);
}

template <class T>
inline if_movable_t<T, T> broadcast(const char *file, int32_t line, comm_team_t team, T *buffer,
                                    std::size_t count, int root, comm_flags_t flags) {
    return communication_broadcast(team, out(buffer), count, sizeof(T), root, flags, file, line);
}

template <class T, class U>
inline if_movable_t<T, U> all_gather_counts(const char *file, int32_t line, comm_team_t team,
                                            T *dst, const std::size_t counts[], U *src,
                                            comm_flags_t flags) {
    return communication_all_gather_counts(team, out(dst), counts, plain(src), sizeof(T), flags,
                                           file, line);
}

template <class T, class U>
inline if_movable_t<T, U> all_to_all_counts(const char *file, int32_t line, comm_team_t team,
                                            T *dst, const std::size_t dst_counts[], U *src,
                                            const std::size_t src_counts[], comm_flags_t flags) {
    return communication_all_to_all_counts(team, out(dst), dst_counts, plain(src), src_counts,
                                           sizeof(T), flags, file, line);
}

} // namespace detail
} // namespace communication

#define COMM_DETAIL_COLLECTIVE(function, ...)                                                      \
    ::communication::detail::function(COMM_DETAIL_SITE, __VA_ARGS__)
#define COMM_DETAIL_REDUCTION(...) COMM_DETAIL_COLLECTIVE(reduction, __VA_ARGS__)
#define COMM_DETAIL_SHARES(...) COMM_DETAIL_COLLECTIVE(shares, __VA_ARGS__)
#define comm_reduce(...) COMM_DETAIL_COLLECTIVE(reduce, __VA_ARGS__)
#define comm_broadcast(...) COMM_DETAIL_COLLECTIVE(broadcast, __VA_ARGS__)
#define comm_all_gather_counts(...) COMM_DETAIL_COLLECTIVE(all_gather_counts, __VA_ARGS__)
#define comm_all_to_all_counts(...) COMM_DETAIL_COLLECTIVE(all_to_all_counts, __VA_ARGS__)

#endif
