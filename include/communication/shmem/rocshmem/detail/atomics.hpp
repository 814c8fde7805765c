/* Atomics. Not for direct use. */
#ifndef COMMUNICATION_ROCSHMEM_DETAIL_ATOMICS_HPP
#define COMMUNICATION_ROCSHMEM_DETAIL_ATOMICS_HPP

#include "common.hpp"

namespace rocshmem {
namespace detail {

/* A fetch is an acquire, since programs build locks on it. */
template <comm_atomic_t operation, class Word>
ROCSHMEM_DETAIL_BOTH Word fetch(void *target, Word value, const char *call) {
    Word old = 0;
    require(COMM_DETAIL_UPDATE(operation, static_cast<Word *>(target), value, &old, COMM_ACQUIRE),
            call);
    return old;
}

template <comm_atomic_t operation, class Word>
ROCSHMEM_DETAIL_BOTH void update(void *target, Word value, const char *call) {
    constexpr comm_atomic_t blind =
        operation == COMM_ATOMIC_EXCHANGE ? COMM_ATOMIC_STORE : operation;
    require(COMM_DETAIL_UPDATE(blind, static_cast<Word *>(target), value, nullptr, COMM_UNORDERED),
            call);
}

template <class Word>
ROCSHMEM_DETAIL_BOTH Word compare_swap(void *target, Word cond, Word value, const char *call) {
    Word old = 0;
    require(
        comm_atomic_compare_exchange(static_cast<Word *>(target), cond, value, &old, COMM_ACQUIRE),
        call);
    return old;
}

template <class Word>
ROCSHMEM_DETAIL_BOTH Word load_bits(const void *source, comm_flags_t flags, const char *call) {
    Word value = 0;
    require(comm_atomic_load(static_cast<const Word *>(source), &value, COMM_ACQUIRE | flags),
            call);
    return value;
}

template <class T>
ROCSHMEM_DETAIL_BOTH T load(const T *source, comm_flags_t flags, const char *call) {
    return bit_cast<T>(load_bits<bits_t<T>>(source, flags, call));
}

} // namespace detail

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ROCSHMEM_DETAIL_APPLY(how, operation, T, operand)                                          \
    detail::how<operation>(detail::on(ctx, dest, pe), detail::bits_of<T>(operand), call)

/* Defines an update, and its form that fetches. */
#define ROCSHMEM_DETAIL_UPDATES(name, fetching, operation, T, operand, ...)                        \
    ROCSHMEM_DETAIL_TWICE(ROCSHMEM_DETAIL_BOTH, void, name,                                        \
                          ROCSHMEM_DETAIL_APPLY(update, operation, T, operand), T *dest,           \
                          __VA_ARGS__)                                                             \
    ROCSHMEM_DETAIL_TWICE(                                                                         \
        ROCSHMEM_DETAIL_BOTH, T, fetching,                                                         \
        detail::bit_cast<T>(ROCSHMEM_DETAIL_APPLY(fetch, operation, T, operand)), T *dest,         \
        __VA_ARGS__)

#define ROCSHMEM_DETAIL_WITH_VALUE(name, fetching, operation, T)                                   \
    ROCSHMEM_DETAIL_UPDATES(name, fetching, operation, T, value, T value, int pe)

#define ROCSHMEM_DETAIL_ACCESSES(name, T)                                                          \
    ROCSHMEM_DETAIL_TWICE(ROCSHMEM_DETAIL_BOTH, T, name##_atomic_fetch,                            \
                          detail::load(static_cast<T *>(detail::on(ctx, source, pe)), 0, call),    \
                          const T *source, int pe)                                                 \
    ROCSHMEM_DETAIL_WITH_VALUE(name##_atomic_set, name##_atomic_swap, COMM_ATOMIC_EXCHANGE, T)

#define ROCSHMEM_DETAIL_ARITHMETIC(name, T)                                                        \
    ROCSHMEM_DETAIL_ACCESSES(name, T)                                                              \
    ROCSHMEM_DETAIL_WITH_VALUE(name##_atomic_add, name##_atomic_fetch_add, COMM_ATOMIC_ADD, T)     \
    ROCSHMEM_DETAIL_UPDATES(name##_atomic_inc, name##_atomic_fetch_inc, COMM_ATOMIC_ADD, T, 1,     \
                            int pe)                                                                \
    ROCSHMEM_DETAIL_TWICE(                                                                         \
        ROCSHMEM_DETAIL_BOTH, T, name##_atomic_compare_swap,                                       \
        detail::bit_cast<T>(detail::compare_swap(detail::on(ctx, dest, pe), detail::bits_of(cond), \
                                                 detail::bits_of(value), call)),                   \
        T *dest, T cond, T value, int pe)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROCSHMEM_DETAIL_BITWISE(name, T)                                                           \
    ROCSHMEM_DETAIL_ARITHMETIC(name, T)                                                            \
    ROCSHMEM_DETAIL_WITH_VALUE(name##_atomic_and, name##_atomic_fetch_and, COMM_ATOMIC_AND, T)     \
    ROCSHMEM_DETAIL_WITH_VALUE(name##_atomic_or, name##_atomic_fetch_or, COMM_ATOMIC_OR, T)        \
    ROCSHMEM_DETAIL_WITH_VALUE(name##_atomic_xor, name##_atomic_fetch_xor, COMM_ATOMIC_XOR, T)

ROCSHMEM_DETAIL_REAL_TYPES(ROCSHMEM_DETAIL_ACCESSES)
ROCSHMEM_DETAIL_SIGNED_WORDS(ROCSHMEM_DETAIL_ARITHMETIC)
ROCSHMEM_DETAIL_ARITHMETIC(size, size_t)
ROCSHMEM_DETAIL_ARITHMETIC(ptrdiff, ptrdiff_t)
ROCSHMEM_DETAIL_UNSIGNED_WORDS(ROCSHMEM_DETAIL_BITWISE)
ROCSHMEM_DETAIL_BITWISE(int32, int32_t)
ROCSHMEM_DETAIL_BITWISE(int64, int64_t)
ROCSHMEM_DETAIL_BITWISE(uint32, uint32_t)
ROCSHMEM_DETAIL_BITWISE(uint64, uint64_t)

#define ROCSHMEM_DETAIL_SIGNAL_FETCH(suffix, where, crew, name)                                    \
    where uint64_t name##suffix(const uint64_t *sig_addr) {                                        \
        return detail::load(sig_addr, crew, __func__);                                             \
    }
ROCSHMEM_DETAIL_CREWS(ROCSHMEM_DETAIL_SIGNAL_FETCH, rocshmem_signal_fetch)

} // namespace rocshmem

#endif
