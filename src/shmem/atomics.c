/* The atomics of every type, under today's names and the older ones. */
#include "shmem/contexts.h"
#include "shmem/motion.h"

#define BITS(value) communication_word_read((uintptr_t) & (value), sizeof(value))

/* The bodies. Each acts on `word` at `pe`. */
#define UPDATE(operation, word, operand, expected, fetch)                                          \
    cm_shmem_update(COMM_ATOMIC_##operation, sizeof *(word), word, operand, expected, fetch, pe,   \
                    __func__)
#define UPDATE_NBI(operation, word, operand, expected)                                             \
    cm_shmem_require_pointer(fetch, "fetch", __func__);                                            \
    UPDATE(operation, word, operand, expected, fetch)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define FETCH(T, operation, word, operand, expected)                                               \
    T old;                                                                                         \
    communication_word_write((uintptr_t)&old, sizeof old,                                          \
                             cm_shmem_fetch(COMM_ATOMIC_##operation, sizeof old, word, operand,    \
                                            expected, pe, __func__));                              \
    return old

#define WITH_OPERAND(T, operation, plain, fetching)                                                \
    DEFINE_BOTH(void, plain, UPDATE(operation, dest, BITS(value), 0, NULL), T *dest, T value,      \
                int pe)                                                                            \
    DEFINE_BOTH(T, fetching, FETCH(T, operation, dest, BITS(value), 0), T *dest, T value, int pe)  \
    DEFINE_BOTH(void, fetching##_nbi, UPDATE_NBI(operation, dest, BITS(value), 0), T *fetch,       \
                T *dest, T value, int pe)

#define COUNTING(T, name, unused)                                                                  \
    WITH_OPERAND(T, ADD, name##_atomic_add, name##_atomic_fetch_add)                               \
    DEFINE_BOTH(void, name##_atomic_inc, UPDATE(ADD, dest, 1, 0, NULL), T *dest, int pe)           \
    DEFINE_BOTH(T, name##_atomic_fetch_inc, FETCH(T, ADD, dest, 1, 0), T *dest, int pe)            \
    DEFINE_BOTH(void, name##_atomic_fetch_inc_nbi, UPDATE_NBI(ADD, dest, 1, 0), T *fetch, T *dest, \
                int pe)                                                                            \
    DEFINE_BOTH(T, name##_atomic_compare_swap,                                                     \
                FETCH(T, COMPARE_EXCHANGE, dest, BITS(value), BITS(cond)), T *dest, T cond,        \
                T value, int pe)                                                                   \
    DEFINE_BOTH(void, name##_atomic_compare_swap_nbi,                                              \
                UPDATE_NBI(COMPARE_EXCHANGE, dest, BITS(value), BITS(cond)), T *fetch, T *dest,    \
                T cond, T value, int pe)

#define MOVING(T, name, unused)                                                                    \
    DEFINE_BOTH(T, name##_atomic_fetch, FETCH(T, LOAD, source, 0, 0), const T *source, int pe)     \
    DEFINE_BOTH(void, name##_atomic_fetch_nbi, UPDATE_NBI(LOAD, source, 0, 0), T *fetch,           \
                const T *source, int pe)                                                           \
    DEFINE_BOTH(void, name##_atomic_set, UPDATE(STORE, dest, BITS(value), 0, NULL), T *dest,       \
                T value, int pe)                                                                   \
    DEFINE_BOTH(T, name##_atomic_swap, FETCH(T, EXCHANGE, dest, BITS(value), 0), T *dest, T value, \
                int pe)                                                                            \
    DEFINE_BOTH(void, name##_atomic_swap_nbi, UPDATE_NBI(EXCHANGE, dest, BITS(value), 0),          \
                T *fetch, T *dest, T value, int pe)

#define BITWISE(T, name, unused)                                                                   \
    WITH_OPERAND(T, AND, name##_atomic_and, name##_atomic_fetch_and)                               \
    WITH_OPERAND(T, OR, name##_atomic_or, name##_atomic_fetch_or)                                  \
    WITH_OPERAND(T, XOR, name##_atomic_xor, name##_atomic_fetch_xor)

#define OLD_COUNTING(T, name, unused)                                                              \
    void shmem##name##_add(T *dest, T value, int pe) {                                             \
        UPDATE(ADD, dest, BITS(value), 0, NULL);                                                   \
    }                                                                                              \
    void shmem##name##_inc(T *dest, int pe) {                                                      \
        UPDATE(ADD, dest, 1, 0, NULL);                                                             \
    }                                                                                              \
    T shmem##name##_fadd(T *dest, T value, int pe) {                                               \
        FETCH(T, ADD, dest, BITS(value), 0);                                                       \
    }                                                                                              \
    T shmem##name##_finc(T *dest, int pe) {                                                        \
        FETCH(T, ADD, dest, 1, 0);                                                                 \
    }                                                                                              \
    T shmem##name##_cswap(T *dest, T cond, T value, int pe) {                                      \
        FETCH(T, COMPARE_EXCHANGE, dest, BITS(value), BITS(cond));                                 \
    }

#define OLD_MOVING(T, name, unused)                                                                \
    T shmem##name##_fetch(const T *source, int pe) {                                               \
        FETCH(T, LOAD, source, 0, 0);                                                              \
    }                                                                                              \
    void shmem##name##_set(T *dest, T value, int pe) {                                             \
        UPDATE(STORE, dest, BITS(value), 0, NULL);                                                 \
    }                                                                                              \
    T shmem##name##_swap(T *dest, T value, int pe) {                                               \
        FETCH(T, EXCHANGE, dest, BITS(value), 0);                                                  \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

SHMEM_DETAIL_COUNTING(COUNTING, ~)
SHMEM_DETAIL_MOVING(MOVING, ~)
SHMEM_DETAIL_BITWISE(BITWISE, ~)
SHMEM_DETAIL_COUNTING(OLD_COUNTING, ~)
SHMEM_DETAIL_MOVING(OLD_MOVING, ~)

/* The parentheses keep the generic macro out. */
long(shmem_swap)(long *dest, long value, int pe) {
    FETCH(long, EXCHANGE, dest, BITS(value), 0);
}
