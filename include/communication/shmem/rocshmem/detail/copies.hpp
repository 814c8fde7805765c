/* Puts and gets, with and without a signal. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_COPIES_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_COPIES_HPP

#include "common.hpp"

namespace rocshmem {
namespace detail {

/* A put's source is free on return. On the host an unordered copy promises that only of host
 * memory, and the heap is a GPU's. */
ROCSHMEM_DETAIL_BOTH comm_flags_t put_flags() {
    return COMM_DETAIL_EITHER(COMM_UNORDERED, COMM_UNCACHED);
}

constexpr comm_flags_t nbi_flags = COMM_UNORDERED | COMM_NONBLOCKING;

template <class E>
ROCSHMEM_DETAIL_SHARED void copy(void *dest, const void *source, size_t nelems, comm_flags_t flags,
                                 const char *call) {
    require(comm_copy(static_cast<E *>(dest), static_cast<const E *>(source), nelems, flags), call);
}

template <class E>
ROCSHMEM_DETAIL_BOTH void put_value(void *dest, E value, const char *call) {
    require(comm_copy(static_cast<E *>(dest), &value, 1, COMM_UNORDERED), call);
}

template <class E>
ROCSHMEM_DETAIL_BOTH E get_bits(const void *source, const char *call) {
    E value = 0;
    require(comm_copy(&value, static_cast<const E *>(source), 1, COMM_UNCACHED), call);
    return value;
}

template <class T>
ROCSHMEM_DETAIL_BOTH T get_value(const void *source, const char *call) {
    return bit_cast<T>(get_bits<bits_t<T>>(source, call));
}

template <class E>
ROCSHMEM_DETAIL_SHARED void put_signal(void *dest, const void *source, size_t nelems,
                                       void *sig_addr, uint64_t signal, int sig_op,
                                       comm_flags_t flags, const char *call) {
    require(comm_copy_signal(static_cast<E *>(dest), static_cast<const E *>(source), nelems,
                             static_cast<uint64_t *>(sig_addr), signal, sig_op, flags),
            call);
}

} // namespace detail

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ROCSHMEM_DETAIL_PUT(where, name, T, flags)                                                 \
    ROCSHMEM_DETAIL_TWICE(                                                                         \
        where, void, name,                                                                         \
        detail::copy<detail::bits_t<T>>(detail::on(ctx, dest, pe), source, nelems, flags, call),   \
        T *dest, const T *source, size_t nelems, int pe)

#define ROCSHMEM_DETAIL_GET(where, name, T, flags)                                                 \
    ROCSHMEM_DETAIL_TWICE(                                                                         \
        where, void, name,                                                                         \
        detail::copy<detail::bits_t<T>>(dest, detail::on(ctx, source, pe), nelems, flags, call),   \
        T *dest, const T *source, size_t nelems, int pe)

/* Someone is waiting for a signal, so it is not left in a batch. */
#define ROCSHMEM_DETAIL_SIGNAL(where, name, T, flags)                                              \
    ROCSHMEM_DETAIL_TWICE(where, void, name,                                                       \
                          detail::put_signal<detail::bits_t<T>>(                                   \
                              detail::on(ctx, dest, pe), source, nelems,                           \
                              detail::on(ctx, sig_addr, pe), signal, sig_op, flags, call),         \
                          T *dest, const T *source, size_t nelems, uint64_t *sig_addr,             \
                          uint64_t signal, int sig_op, int pe)

#define ROCSHMEM_DETAIL_RANGES(suffix, where, crew, put, get, T)                                   \
    ROCSHMEM_DETAIL_PUT(where, put##suffix, T, detail::put_flags() | (crew))                       \
    ROCSHMEM_DETAIL_PUT(where, put##_nbi##suffix, T, detail::nbi_flags | (crew))                   \
    ROCSHMEM_DETAIL_GET(where, get##suffix, T, COMM_UNCACHED | (crew))                             \
    ROCSHMEM_DETAIL_GET(where, get##_nbi##suffix, T, detail::nbi_flags | (crew))                   \
    ROCSHMEM_DETAIL_SIGNAL(where, put##_signal##suffix, T, COMM_UNCACHED | (crew))                 \
    ROCSHMEM_DETAIL_SIGNAL(where, put##_signal_nbi##suffix, T, COMM_NONBLOCKING | (crew))

#define ROCSHMEM_DETAIL_COPIES(name, T)                                                            \
    ROCSHMEM_DETAIL_CREWS(ROCSHMEM_DETAIL_RANGES, name##_put, name##_get, T)                       \
    ROCSHMEM_DETAIL_TWICE(                                                                         \
        ROCSHMEM_DETAIL_BOTH, void, name##_p,                                                      \
        detail::put_value(detail::on(ctx, dest, pe), detail::bits_of(value), call), T *dest,       \
        T value, int pe)                                                                           \
    ROCSHMEM_DETAIL_TWICE(ROCSHMEM_DETAIL_BOTH, T, name##_g,                                       \
                          detail::get_value<T>(detail::on(ctx, source, pe), call),                 \
                          const T *source, int pe)
/* NOLINTEND(bugprone-macro-parentheses) */

ROCSHMEM_DETAIL_TYPES(ROCSHMEM_DETAIL_COPIES)
ROCSHMEM_DETAIL_CREWS(ROCSHMEM_DETAIL_RANGES, putmem, getmem, void)

} // namespace rocshmem

#endif
