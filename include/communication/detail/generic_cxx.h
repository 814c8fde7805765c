/* Type-generic calls in C++. Not for direct use. They keep to C++11, which older hipcc takes by
 * default. */
#ifndef COMMUNICATION_DETAIL_GENERIC_CXX_H
#define COMMUNICATION_DETAIL_GENERIC_CXX_H

#include <communication/detail/atomic.h>
#include <communication/detail/either.h>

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
using element_t = typename without_atomic<typename std::remove_cv<T>::type>::type;

template <class T>
struct is_integer
    : std::integral_constant<bool, std::is_integral<T>::value && !std::is_same<T, bool>::value> {};

template <class A, class B, bool = (is_integer<A>::value && is_integer<B>::value)>
struct same_element : std::is_same<A, B> {};

template <class A, class B>
struct same_element<A, B, true>
    : std::integral_constant<bool, sizeof(A) == sizeof(B) &&
                                       std::is_signed<A>::value == std::is_signed<B>::value> {};

template <class T, class U>
using if_copyable_t = typename std::enable_if<std::is_trivially_copyable<element_t<T>>::value &&
                                                  same_element<element_t<T>, element_t<U>>::value,
                                              comm_status_t>::type;

COMM_ADDRESS_ONLY(1) COMM_DETAIL_GENERIC const void *plain(const volatile void *p) {
    return const_cast<const void *>(p);
}

COMM_ADDRESS_ONLY(1) COMM_DETAIL_GENERIC void *out(const volatile void *p) {
    return const_cast<void *>(p);
}

template <class T>
COMM_DETAIL_GENERIC T *on(T *p, int locale) {
    return static_cast<T *>(COMM_DETAIL_EITHER(
        kernel::on(p, locale), communication_inline_on(reinterpret_cast<uintptr_t>(p), locale)));
}

template <class T>
COMM_DETAIL_GENERIC T *global(T *p) {
    return static_cast<T *>(COMM_DETAIL_EITHER(kernel::global(p), communication_global(plain(p))));
}

template <class T>
COMM_DETAIL_GENERIC T *local(T *g, const char *file, int32_t line) {
    return static_cast<T *>(COMM_DETAIL_EITHER(kernel::local(g, file, line),
                                               communication_local(plain(g), file, line)));
}

/* A template, so that a source file that makes no copy needs no kernel::copy. */
template <class = void>
COMM_DETAIL_GENERIC comm_status_t copy_any(volatile void *dst, const volatile void *src,
                                           std::size_t count, std::size_t size, comm_flags_t flags,
                                           const char *file, int32_t line) {
    return COMM_DETAIL_EITHER(kernel::copy(dst, src, count, size, flags, file, line),
                              communication_inline_copy(dst, src, count, size, flags, file, line));
}

template <class T, class E = element_t<T>>
COMM_DETAIL_ANYWHERE constexpr comm_type_t type_of() {
    return is_integer<E>::value && sizeof(E) <= 8
               ? static_cast<comm_type_t>(sizeof(E)) | (std::is_signed<E>::value ? 0x10 : 0)
           : std::is_same<E, float>::value  ? COMM_TYPE_FLOAT
           : std::is_same<E, double>::value ? COMM_TYPE_DOUBLE
                                            : 0;
}

template <class T>
COMM_DETAIL_GENERIC uint64_t bits_of(element_t<T> value) {
    static_assert((type_of<T>() & 0xc) != 0,
                  "the word must be a 32- or 64-bit integer, a float or a double");
    typename std::conditional<sizeof value == 8, uint64_t, uint32_t>::type bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A pointer for an old value of T, or none. */
template <class T>
class old_pointer {
  public:
    COMM_DETAIL_GENERIC old_pointer(std::nullptr_t) {
    }
    template <class U, class = if_copyable_t<T, U>>
    COMM_DETAIL_GENERIC old_pointer(U *p) : pointer(p) {
    }
    COMM_DETAIL_GENERIC void *address() const {
        return out(pointer);
    }

  private:
    const volatile void *pointer = nullptr;
};

/* Keeps an argument out of the deduction of T. */
template <class T>
using old_t = typename std::enable_if<true, old_pointer<T>>::type;

template <comm_atomic_t operation, class T>
COMM_DETAIL_GENERIC comm_status_t atomic(const char *file, int32_t line, T *target,
                                         uint64_t operand, uint64_t expected, void *old,
                                         comm_flags_t flags) {
    return COMM_DETAIL_EITHER(
        kernel::atomic(operation, type_of<T>(), target, operand, expected, old, flags, file, line),
        communication_inline_atomic(operation, type_of<T>(), target, operand, expected, old, flags,
                                    file, line));
}

template <comm_atomic_t operation, class T>
COMM_DETAIL_GENERIC comm_status_t update(const char *file, int32_t line, T *target,
                                         element_t<T> value, old_t<T> old, comm_flags_t flags) {
    static_assert(operation < COMM_ATOMIC_AND || is_integer<element_t<T>>::value,
                  "a bitwise operation needs an integer");
    return atomic<operation>(file, line, target, bits_of<T>(value), 0, old.address(), flags);
}

template <class T>
COMM_DETAIL_GENERIC comm_status_t compare_exchange(const char *file, int32_t line, T *target,
                                                   element_t<T> expected, element_t<T> desired,
                                                   old_t<T> old, comm_flags_t flags) {
    return atomic<COMM_ATOMIC_COMPARE_EXCHANGE>(file, line, target, bits_of<T>(desired),
                                                bits_of<T>(expected), old.address(), flags);
}

template <class T>
COMM_DETAIL_GENERIC comm_status_t load(const char *file, int32_t line, T *target, old_t<T> out,
                                       comm_flags_t flags) {
    return update<COMM_ATOMIC_LOAD>(file, line, target, 0, out, flags);
}

template <class T>
COMM_DETAIL_GENERIC comm_status_t store(const char *file, int32_t line, T *target,
                                        element_t<T> value, comm_flags_t flags) {
    return update<COMM_ATOMIC_STORE>(file, line, target, value, nullptr, flags);
}

template <class T>
COMM_DETAIL_GENERIC comm_status_t wait_until(const char *file, int32_t line, T *p,
                                             comm_compare_t compare, element_t<T> value) {
    return COMM_DETAIL_EITHER(
        kernel::wait_until(p, type_of<T>(), compare, bits_of<T>(value), file, line),
        communication_wait_until(plain(p), type_of<T>(), compare, bits_of<T>(value), file, line));
}

template <class T, class U, class S>
COMM_DETAIL_GENERIC if_copyable_t<T, U> copy_signal(const char *file, int32_t line, T *dst, U *src,
                                                    std::size_t count, S *signal, uint64_t value,
                                                    comm_signal_t how, comm_flags_t flags) {
    static_assert(type_of<S>() == COMM_TYPE_UINT64, "the signal must be a uint64_t");
    return COMM_DETAIL_EITHER(
        kernel::copy_signal(out(dst), src, count, sizeof(T), signal, value, how, flags, file, line),
        communication_inline_copy_signal(out(dst), src, count, sizeof(T), signal, value, how, flags,
                                         file, line));
}

template <class T>
inline if_copyable_t<T, T> prefetch(const char *file, int32_t line, T *src, std::size_t count) {
    return communication_prefetch(plain(src), count, sizeof(T), file, line);
}

template <class T, class U>
[[gnu::always_inline]] inline if_copyable_t<T, U>
aggregator_copy(const char *file, int32_t line, comm_aggregator_t *aggregator, T *dst, U *src,
                std::size_t count) {
    return communication_inline_aggregator_copy(aggregator, out(dst), src, count, sizeof(T), file,
                                                line);
}

template <class T, class U>
COMM_DETAIL_GENERIC if_copyable_t<T, U>
strided(const char *file, int32_t line, T *dst, U *src, const std::ptrdiff_t dst_strides[],
        const std::ptrdiff_t src_strides[], const std::size_t counts[], int rank,
        comm_flags_t flags) {
    return COMM_DETAIL_EITHER(kernel::strided(file, line, sizeof(T), out(dst), src, dst_strides,
                                              src_strides, counts, rank, flags),
                              communication_inline_strided(file, line, sizeof(T), out(dst), src,
                                                           dst_strides, src_strides, counts, rank,
                                                           flags));
}

template <bool scatter, class T, class U, class I>
COMM_DETAIL_GENERIC if_copyable_t<T, U>
indexed(const char *file, int32_t line, T *dst, U *src, const std::size_t shape[], int rank,
        int axis, I *indices, std::size_t num_indices, comm_flags_t flags) {
    static_assert(is_integer<element_t<I>>::value && sizeof(I) <= 8, "indices must be integers");
    return COMM_DETAIL_EITHER(
        kernel::indexed(file, line, scatter, sizeof(T), type_of<I>(), out(dst), src, shape, rank,
                        axis, indices, num_indices, flags),
        communication_inline_indexed(file, line, scatter, sizeof(T), type_of<I>(), out(dst), src,
                                     shape, rank, axis, indices, num_indices, flags));
}

template <class T, class U>
inline if_copyable_t<T, U> copy_on_stream(const char *file, int32_t line, T *dst, U *src,
                                          std::size_t count, comm_flags_t flags, void *stream) {
    return communication_copy_on_stream(out(dst), plain(src), count, sizeof(T), flags, stream, file,
                                        line);
}

template <class T, class U>
inline if_copyable_t<T, U>
strided_on_stream(const char *file, int32_t line, T *dst, U *src,
                  const std::ptrdiff_t dst_strides[], const std::ptrdiff_t src_strides[],
                  const std::size_t counts[], int rank, comm_flags_t flags, void *stream) {
    return communication_copy_strided_on_stream(out(dst), plain(src), dst_strides, src_strides,
                                                counts, rank, sizeof(T), flags, stream, file, line);
}

template <class T, class U, class S>
inline if_copyable_t<T, U> signal_on_stream(const char *file, int32_t line, T *dst, U *src,
                                            std::size_t count, S *signal, uint64_t value,
                                            comm_signal_t how, comm_flags_t flags, void *stream) {
    static_assert(type_of<S>() == COMM_TYPE_UINT64, "the signal must be a uint64_t");
    return communication_copy_signal_on_stream(out(dst), plain(src), count, sizeof(T),
                                               static_cast<uint64_t *>(out(signal)), value, how,
                                               flags, stream, file, line);
}

template <class T>
inline comm_status_t wait_on_stream(const char *file, int32_t line, T *p, comm_compare_t compare,
                                    element_t<T> value, void *stream) {
    return communication_wait_until_on_stream(plain(p), type_of<T>(), compare, bits_of<T>(value),
                                              stream, file, line);
}

} // namespace detail

/* comm_copy as a function. Both pointers have one trivially copyable element type. */
template <class T, class U>
COMM_DETAIL_GENERIC detail::if_copyable_t<T, U>
copy(T *dst, U *src, std::size_t numElems, comm_flags_t flags, const char *file = __builtin_FILE(),
     int32_t line = __builtin_LINE()) {
    return detail::copy_any(detail::out(dst), src, numElems, sizeof(T), flags, file, line);
}

template <class T>
COMM_DETAIL_GENERIC detail::if_copyable_t<T, T>
copy(T *dst, std::nullptr_t, std::size_t numElems, comm_flags_t flags,
     const char *file = __builtin_FILE(), int32_t line = __builtin_LINE()) {
    return detail::copy_any(detail::out(dst), nullptr, numElems, sizeof(T), flags, file, line);
}

} // namespace communication

#define COMM_DETAIL_PLAIN(p) ::communication::detail::plain(p)

/* Variadic, so that commas between template arguments pass through. */
#define comm_copy(...) ::communication::copy(__VA_ARGS__, COMM_DETAIL_SITE)
#define comm_on(...) ::communication::detail::on(__VA_ARGS__)
#define comm_global(...) ::communication::detail::global(__VA_ARGS__)
#define comm_local(...) ::communication::detail::local(__VA_ARGS__, COMM_DETAIL_SITE)

#define COMM_DETAIL_CALL(function, ...)                                                            \
    ::communication::detail::function(COMM_DETAIL_SITE, __VA_ARGS__)
#define comm_prefetch(...) COMM_DETAIL_CALL(prefetch, __VA_ARGS__)
#define comm_aggregator_copy(...) COMM_DETAIL_CALL(aggregator_copy, __VA_ARGS__)
#define comm_copy_strided(...) COMM_DETAIL_CALL(strided, __VA_ARGS__)
#define comm_copy_gather(...) COMM_DETAIL_CALL(indexed<false>, __VA_ARGS__)
#define comm_copy_scatter(...) COMM_DETAIL_CALL(indexed<true>, __VA_ARGS__)
#define COMM_DETAIL_UPDATE(operation, ...) COMM_DETAIL_CALL(update<operation>, __VA_ARGS__)
#define comm_atomic_compare_exchange(...) COMM_DETAIL_CALL(compare_exchange, __VA_ARGS__)
#define comm_atomic_load(...) COMM_DETAIL_CALL(load, __VA_ARGS__)
#define comm_atomic_store(...) COMM_DETAIL_CALL(store, __VA_ARGS__)
#define comm_copy_signal(...) COMM_DETAIL_CALL(copy_signal, __VA_ARGS__)
#define comm_wait_until(...) COMM_DETAIL_CALL(wait_until, __VA_ARGS__)
#define comm_copy_on_stream(...) COMM_DETAIL_CALL(copy_on_stream, __VA_ARGS__)
#define comm_copy_strided_on_stream(...) COMM_DETAIL_CALL(strided_on_stream, __VA_ARGS__)
#define comm_copy_signal_on_stream(...) COMM_DETAIL_CALL(signal_on_stream, __VA_ARGS__)
#define comm_wait_until_on_stream(...) COMM_DETAIL_CALL(wait_on_stream, __VA_ARGS__)

#ifdef COMM_SHORT_NAMES
using communication::copy;
#endif

#endif
