/* Type-generic calls in C++. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_GENERIC_CXX_H
#define COMMUNICATION_DETAIL_GENERIC_CXX_H

#include <communication/detail/atomic.h>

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

template <class T>
constexpr comm_type_t type_of() {
    using E = element_t<T>;
    if constexpr (is_integer<E> && sizeof(E) <= 8) {
        return static_cast<comm_type_t>(sizeof(E)) | (std::is_signed_v<E> ? 0x10 : 0);
    } else {
        return std::is_same_v<E, float>    ? COMM_TYPE_FLOAT
               : std::is_same_v<E, double> ? COMM_TYPE_DOUBLE
                                           : 0;
    }
}

template <class T>
[[gnu::always_inline]] inline uint64_t bits_of(element_t<T> value) {
    static_assert((type_of<T>() & 0xc) != 0,
                  "the word must be a 32- or 64-bit integer, a float or a double");
    return communication_word_read(reinterpret_cast<uintptr_t>(&value), sizeof value);
}

/* A pointer for an old value of T, or none. */
template <class T>
class old_pointer {
  public:
    old_pointer(std::nullptr_t) {
    }
    template <class U, class = if_copyable_t<T, U>>
    old_pointer(U *p) : pointer(p) {
    }
    void *address() const {
        return out(pointer);
    }

  private:
    const volatile void *pointer = nullptr;
};

/* Keeps an argument out of the deduction of T. */
template <class T>
using old_t = typename std::enable_if<true, old_pointer<T>>::type;

template <comm_atomic_t operation, class T>
[[gnu::always_inline]] inline comm_status_t update(const char *file, int32_t line, T *target,
                                                   element_t<T> value, old_t<T> old,
                                                   comm_flags_t flags) {
    static_assert(operation < COMM_ATOMIC_AND || is_integer<element_t<T>>,
                  "a bitwise operation needs an integer");
    return communication_inline_atomic(operation, type_of<T>(), target, bits_of<T>(value), 0,
                                       old.address(), flags, file, line);
}

template <class T>
[[gnu::always_inline]] inline comm_status_t
compare_exchange(const char *file, int32_t line, T *target, element_t<T> expected,
                 element_t<T> desired, old_t<T> old, comm_flags_t flags) {
    return communication_inline_atomic(COMM_ATOMIC_COMPARE_EXCHANGE, type_of<T>(), target,
                                       bits_of<T>(desired), bits_of<T>(expected), old.address(),
                                       flags, file, line);
}

template <class T>
[[gnu::always_inline]] inline comm_status_t load(const char *file, int32_t line, T *target,
                                                 old_t<T> out, comm_flags_t flags) {
    return update<COMM_ATOMIC_LOAD>(file, line, target, 0, out, flags);
}

template <class T>
[[gnu::always_inline]] inline comm_status_t store(const char *file, int32_t line, T *target,
                                                  element_t<T> value, comm_flags_t flags) {
    return update<COMM_ATOMIC_STORE>(file, line, target, value, nullptr, flags);
}

template <class T>
inline comm_status_t wait_until(const char *file, int32_t line, T *p, comm_compare_t compare,
                                element_t<T> value) {
    return communication_wait_until(plain(p), type_of<T>(), compare, bits_of<T>(value), file, line);
}

template <class T, class U, class S>
[[gnu::always_inline]] inline if_copyable_t<T, U>
copy_signal(const char *file, int32_t line, T *dst, U *src, std::size_t count, S *signal,
            uint64_t value, comm_signal_t how, comm_flags_t flags) {
    static_assert(type_of<S>() == COMM_TYPE_UINT64, "the signal must be a uint64_t");
    return communication_inline_copy_signal(out(dst), src, count, sizeof(T), signal, value, how,
                                            flags, file, line);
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
inline if_copyable_t<T, U> strided(const char *file, int32_t line, T *dst, U *src,
                                   const std::ptrdiff_t dst_strides[],
                                   const std::ptrdiff_t src_strides[], const std::size_t counts[],
                                   int rank, comm_flags_t flags) {
    return communication_inline_strided(file, line, sizeof(T), out(dst), src, dst_strides,
                                        src_strides, counts, rank, flags);
}

template <bool scatter, class T, class U, class I>
inline if_copyable_t<T, U> indexed(const char *file, int32_t line, T *dst, U *src,
                                   const std::size_t shape[], int rank, int axis, I *indices,
                                   std::size_t num_indices, comm_flags_t flags) {
    static_assert(is_integer<element_t<I>> && sizeof(I) <= 8, "indices must be integers");
    return communication_inline_indexed(file, line, scatter, sizeof(T), type_of<I>(), out(dst), src,
                                        shape, rank, axis, indices, num_indices, flags);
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

#ifdef COMM_SHORT_NAMES
using communication::copy;
#endif

#endif
