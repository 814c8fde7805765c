/* The inline copies. Not for direct use. */
#ifndef COMMUNICATION_DETAIL_COPY_H
#define COMMUNICATION_DETAIL_COPY_H

#include <communication/detail/lanes.h>

/* Makes the copy if both ends are mapped host memory. That keeps the promise of every flag. */
COMM_DETAIL_INLINE int communication_inline_direct(uintptr_t dst, uintptr_t src, size_t bytes) {
    uintptr_t to = 0;
    uintptr_t from = 0;
    if (COMM_DETAIL_LIKELY(bytes <= COMM_DETAIL_INLINE_BYTES &&
                           communication_inline_resolve(dst, bytes, &to) &&
                           communication_inline_resolve(src, bytes, &from))) {
        communication_inline_move(to, from, bytes);
        return 1;
    }
    return 0;
}

COMM_DETAIL_INLINE comm_status_t communication_inline_copy(volatile void *dst,
                                                           const volatile void *src, size_t count,
                                                           size_t size, comm_flags_t flags,
                                                           const char *file, int32_t line) {
    const uintptr_t to = COMM_DETAIL_NUMBER(dst);
    const uintptr_t from = COMM_DETAIL_NUMBER(src);
    size_t bytes = 0;
    if (COMM_DETAIL_LIKELY(
            communication_copy_flags_valid(flags) && !__builtin_mul_overflow(count, size, &bytes) &&
            (((flags & COMM_UNORDERED) != 0 &&
              communication_lane_copy(communication_thread_v1.lanes, to, from, bytes)) ||
             communication_inline_direct(to, from, bytes)))) {
        return COMM_OK;
    }
    return communication_copy(COMM_DETAIL_POINTER(void *, to),
                              COMM_DETAIL_POINTER(const void *, from), count, size, flags, file,
                              line);
}

COMM_DETAIL_INLINE comm_status_t communication_inline_aggregator_copy(
    comm_aggregator_t *aggregator, volatile void *dst, const volatile void *src, size_t count,
    size_t size, const char *file, int32_t line) {
    const uintptr_t to = COMM_DETAIL_NUMBER(dst);
    const uintptr_t from = COMM_DETAIL_NUMBER(src);
    size_t bytes = 0;
    if (COMM_DETAIL_LIKELY(aggregator && communication_thread_v1.aggregating &&
                           !communication_thread_v1.writes_behind &&
                           !__builtin_mul_overflow(count, size, &bytes) &&
                           (communication_lane_copy(aggregator->lanes, to, from, bytes) ||
                            communication_inline_direct(to, from, bytes)))) {
        return COMM_OK;
    }
    return communication_aggregator_copy(aggregator, COMM_DETAIL_POINTER(void *, to),
                                         COMM_DETAIL_POINTER(const void *, from), count, size, file,
                                         line);
}

COMM_DETAIL_INLINE comm_status_t communication_inline_copy_signal(
    volatile void *dst, const volatile void *src, size_t count, size_t size,
    const volatile void *signal, uint64_t value, comm_signal_t how, comm_flags_t flags,
    const char *file, int32_t line) {
    const uintptr_t to = COMM_DETAIL_NUMBER(dst);
    const uintptr_t from = COMM_DETAIL_NUMBER(src);
    const uintptr_t word = COMM_DETAIL_NUMBER(signal);
    size_t bytes = 0;
    uintptr_t host = 0;
    /* Equal upper bits mean one locale. */
    if (COMM_DETAIL_LIKELY(communication_copy_flags_valid(flags) &&
                           (how == COMM_SIGNAL_SET || how == COMM_SIGNAL_ADD) &&
                           !__builtin_mul_overflow(count, size, &bytes) && (to ^ word) >> 42 == 0 &&
                           communication_inline_resolve(word, 8, &host) && host % 8 == 0 &&
                           communication_inline_direct(to, from, bytes))) {
        if (how == COMM_SIGNAL_SET) {
            __atomic_store_n(COMM_DETAIL_POINTER(uint64_t *, host), value, __ATOMIC_RELEASE);
        } else {
            __atomic_fetch_add(COMM_DETAIL_POINTER(uint64_t *, host), value, __ATOMIC_RELEASE);
        }
        return COMM_OK;
    }
    return communication_copy_signal(
        COMM_DETAIL_POINTER(void *, to), COMM_DETAIL_POINTER(const void *, from), count, size,
        COMM_DETAIL_POINTER(uint64_t *, word), value, how, flags, file, line);
}

/* These put what the macros know first, and the caller's own arguments last. */

COMM_DETAIL_INLINE comm_status_t communication_inline_strided(
    const char *file, int32_t line, size_t size, volatile void *dst, const volatile void *src,
    const ptrdiff_t dst_strides[], const ptrdiff_t src_strides[], const size_t counts[], int rank,
    comm_flags_t flags) {
    return communication_copy_strided(COMM_DETAIL_POINTER(void *, COMM_DETAIL_NUMBER(dst)),
                                      COMM_DETAIL_POINTER(const void *, COMM_DETAIL_NUMBER(src)),
                                      dst_strides, src_strides, counts, rank, size, flags, file,
                                      line);
}

COMM_DETAIL_INLINE comm_status_t communication_inline_indexed(
    const char *file, int32_t line, int scatter, size_t size, comm_type_t index_type,
    volatile void *dst, const volatile void *src, const size_t shape[], int rank, int axis,
    const volatile void *indices, size_t num_indices, comm_flags_t flags) {
    return (scatter ? communication_copy_scatter : communication_copy_gather)(
        COMM_DETAIL_POINTER(void *, COMM_DETAIL_NUMBER(dst)),
        COMM_DETAIL_POINTER(const void *, COMM_DETAIL_NUMBER(src)), shape, rank, axis,
        COMM_DETAIL_POINTER(const void *, COMM_DETAIL_NUMBER(indices)), index_type, num_indices,
        size, flags, file, line);
}

#endif
