/* Type-generic calls in C++. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_GENERIC_CXX_H
#define COMMUNICATION_DETAIL_GENERIC_CXX_H

#include <communication/detail/inline.h>

#include <atomic>
#include <cstddef>
#include <type_traits>

namespace communication {
namespace detail {

template <class T>
struct without_atomic {
    using type = T;
};

template <class T>
struct without_atomic<std::atomic<T>> {
    using type = T;
};

template <class T>
using element_t = typename without_atomic<std::remove_cv_t<T>>::type;

template <class T>
constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class A, class B>
constexpr bool same_element() {
    if constexpr (is_integer<A> && is_integer<B>) {
        return sizeof(A) == sizeof(B) && std::is_signed_v<A> == std::is_signed_v<B>;
    } else {
        return std::is_same_v<A, B>;
    }
}

template <class T, class U>
using if_copyable_t = std::enable_if_t<std::is_trivially_copyable_v<element_t<T>> &&
                                           same_element<element_t<T>, element_t<U>>(),
                                       comm_status_t>;

COMM_ADDRESS_ONLY(1) inline const void *plain(const volatile void *p) {
    return const_cast<const void *>(p);
}

COMM_ADDRESS_ONLY(1) inline void *out(const volatile void *p) {
    return const_cast<void *>(p);
}

template <class T>
[[gnu::always_inline]] inline T *on(T *p, int locale) {
    return static_cast<T *>(communication_inline_on(reinterpret_cast<uintptr_t>(p), locale));
}

template <class T>
inline T *global(T *p) {
    return static_cast<T *>(communication_global(plain(p)));
}

template <class T>
inline T *local(T *g, const char *file, int32_t line) {
    return static_cast<T *>(communication_local(plain(g), file, line));
}

} // namespace detail

/* comm_copy as a function. Both pointers have one trivially copyable element type. */
template <class T, class U>
[[gnu::always_inline]] inline detail::if_copyable_t<T, U>
copy(T *dst, U *src, std::size_t numElems, comm_flags_t flags, const char *file = __builtin_FILE(),
     int32_t line = __builtin_LINE()) {
    return communication_inline_copy(detail::out(dst), src, numElems, sizeof(T), flags, file, line);
}

template <class T>
inline detail::if_copyable_t<T, T> copy(T *dst, std::nullptr_t, std::size_t numElems,
                                        comm_flags_t flags, const char *file = __builtin_FILE(),
                                        int32_t line = __builtin_LINE()) {
    return communication_inline_copy(detail::out(dst), nullptr, numElems, sizeof(T), flags, file,
                                     line);
}

} // namespace communication

#define COMM_DETAIL_PLAIN(p) ::communication::detail::plain(p)

/* Variadic, so that commas between template arguments pass through. */
#define comm_copy(...) ::communication::copy(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_on(...) ::communication::detail::on(__VA_ARGS__)
#define comm_global(...) ::communication::detail::global(__VA_ARGS__)
#define comm_local(...) ::communication::detail::local(__VA_ARGS__, COMM_DETAIL_SITE)

#ifdef COMM_SHORT_NAMES
using communication::copy;
#endif

#endif
