/* The inline atomics. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_ATOMIC_H
#define COMMUNICATION_DETAIL_ATOMIC_H

#include <communication/detail/copy.h>

/* A locked instruction waits out each cache miss, so on a region this large an unordered atomic is
 * faster in a batch, which prefetches. */
#define COMM_DETAIL_BATCHED_REGION_BYTES (UINT64_C(17) << 20)

#define COMM_DETAIL_DEFINE_APPLY(bits)                                                             \
    COMM_DETAIL_INLINE uint64_t communication_atomic_apply##bits(                                  \
        comm_atomic_t operation, comm_type_t type, uint##bits##_t *word, uint##bits##_t operand,   \
        uint##bits##_t old, int relaxed) {                                                         \
        const int integer = !communication_type_is_real(type);                                     \
        switch (operation) {                                                                       \
        case COMM_ATOMIC_LOAD:                                                                     \
            return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                        \
        case COMM_ATOMIC_STORE:                                                                    \
            if (relaxed) {                                                                         \
                __atomic_store_n(word, operand, __ATOMIC_RELAXED);                                 \
                return 0;                                                                          \
            }                                                                                      \
            return __atomic_exchange_n(word, operand, __ATOMIC_SEQ_CST);                           \
        case COMM_ATOMIC_EXCHANGE:                                                                 \
            return __atomic_exchange_n(word, operand, __ATOMIC_SEQ_CST);                           \
        case COMM_ATOMIC_COMPARE_EXCHANGE:                                                         \
            __atomic_compare_exchange_n(word, &old, operand, 0, __ATOMIC_SEQ_CST,                  \
                                        __ATOMIC_SEQ_CST);                                         \
            return old;                                                                            \
        case COMM_ATOMIC_AND:                                                                      \
            return __atomic_fetch_and(word, operand, __ATOMIC_SEQ_CST);                            \
        case COMM_ATOMIC_OR:                                                                       \
            return __atomic_fetch_or(word, operand, __ATOMIC_SEQ_CST);                             \
        case COMM_ATOMIC_XOR:                                                                      \
            return __atomic_fetch_xor(word, operand, __ATOMIC_SEQ_CST);                            \
        default:                                                                                   \
            break;                                                                                 \
        }                                                                                          \
        if (integer && operation <= COMM_ATOMIC_SUB) {                                             \
            return __atomic_fetch_add(word, operation == COMM_ATOMIC_ADD ? operand : 0 - operand,  \
                                      __ATOMIC_SEQ_CST);                                           \
        }                                                                                          \
        old = __atomic_load_n(word, __ATOMIC_RELAXED);                                             \
        while (!__atomic_compare_exchange_n(                                                       \
            word, &old,                                                                            \
            COMM_DETAIL_CONVERT(uint##bits##_t,                                                    \
                                communication_atomic_combine(operation, type, old, operand)),      \
            1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {                                              \
        }                                                                                          \
        return old;                                                                                \
    }

COMM_DETAIL_DEFINE_APPLY(32)
COMM_DETAIL_DEFINE_APPLY(64)

/* Applies a valid operation to aligned host memory, and returns the old value. */
COMM_DETAIL_INLINE uint64_t communication_atomic_apply(comm_atomic_t operation, comm_type_t type,
                                                       uintptr_t address, uint64_t operand,
                                                       uint64_t expected, int relaxed) {
    return communication_type_size(type) == 8
               ? communication_atomic_apply64(operation, type,
                                              COMM_DETAIL_POINTER(uint64_t *, address), operand,
                                              expected, relaxed)
               : communication_atomic_apply32(operation, type,
                                              COMM_DETAIL_POINTER(uint32_t *, address),
                                              COMM_DETAIL_CONVERT(uint32_t, operand),
                                              COMM_DETAIL_CONVERT(uint32_t, expected), relaxed);
}

COMM_DETAIL_INLINE int communication_window_is_large(uint64_t address) {
    const struct communication_window *const window =
        COMM_DETAIL_ACQUIRE(communication_table_v1.windows[communication_window_index(address)]);
    return address >> 63 && window &&
           COMM_DETAIL_RELAXED(window->bytes) >= COMM_DETAIL_BATCHED_REGION_BYTES;
}

/* The macros have checked the type against the operation. */
COMM_DETAIL_INLINE comm_status_t communication_inline_atomic(
    comm_atomic_t operation, comm_type_t type, const volatile void *target, uint64_t operand,
    uint64_t expected, volatile void *old, comm_flags_t flags, const char *file, int32_t line) {
    const uintptr_t address = COMM_DETAIL_NUMBER(target);
    const size_t size = communication_type_size(type);
    const int unordered = (flags & COMM_UNORDERED) != 0;
    const int relaxed = unordered || (flags & COMM_RELAXED) != 0;
    uintptr_t word = 0;
    uintptr_t result = 0;
    if (COMM_DETAIL_LIKELY(
            communication_atomic_flags_valid(flags) &&
            (old ? communication_inline_resolve(COMM_DETAIL_NUMBER(old), size, &result)
                 : operation != COMM_ATOMIC_LOAD))) {
        if (unordered && communication_thread_v1.lanes &&
            communication_lane_append(communication_thread_v1.lanes, address, operation, type,
                                      operand, expected, result)) {
            return COMM_OK;
        }
        if (COMM_DETAIL_LIKELY((relaxed || !communication_thread_v1.unsettled) &&
                               communication_inline_resolve(address, size, &word) &&
                               word % size == 0 &&
                               !(unordered && communication_window_is_large(address)))) {
            const uint64_t before =
                communication_atomic_apply(operation, type, word, operand, expected, relaxed);
            if (old) {
                communication_word_write(result, size, before);
            }
            return COMM_OK;
        }
    }
    return communication_atomic(operation, type, COMM_DETAIL_POINTER(void *, address), operand,
                                expected, COMM_DETAIL_POINTER(void *, COMM_DETAIL_NUMBER(old)),
                                flags, file, line);
}

#endif
