#include "batch/apply.h"

/* Records this far ahead are prefetched, into the outer caches: those have room for more misses at
 * once, which saves a fifth of the time on a 64 MiB table. */
#define PREFETCH_RECORDS 64

/* Inlined with a constant mode, this becomes a loop of a few instructions. */
static inline __attribute__((always_inline)) bool apply_as(uint32_t mode, struct lane_records lane,
                                                           char *memory, uint64_t words) {
    const comm_atomic_t operation = mode_operation(mode);
    const size_t size = communication_type_size(mode_type(mode));
    const size_t stride = mode_record_bytes(mode);
    const char *record = lane.records;
    bool all = true;
    for (size_t i = 0; i < lane.count; i++, record += stride) {
        const uintptr_t at = (uintptr_t)record;
        if (i + PREFETCH_RECORDS < lane.count) {
            const uint64_t ahead = communication_word_read(at + PREFETCH_RECORDS * stride, 4);
            __builtin_prefetch((const void *)((uintptr_t)memory + ahead * size), 0, 1);
        }
        const uint64_t index = communication_word_read(at, 4);
        if (index >= words) {
            all = false;
            continue;
        }
        const uint64_t old = communication_atomic_apply(
            operation, mode_type(mode), (uintptr_t)memory + index * size,
            stride > 4 ? communication_word_read(at + 4, size) : lane.operand,
            stride > 4 + size ? communication_word_read(at + 4 + size, size) : 0, true);
        if ((mode & COMM_DETAIL_MODE_FETCHES) != 0) {
            communication_word_write(lane.destinations != NULL ? lane.destinations[i]
                                                               : (uintptr_t)lane.fetched + i * size,
                                     size, old);
        }
    }
    return all;
}

#define MODE(operation, type, flags) ((uint32_t)((type) | (operation) << 8) | (flags))
#define COMMON_MODES(X, type)                                                                      \
    X(MODE(COMM_ATOMIC_LOAD, type, COMM_DETAIL_MODE_FETCHES))                                      \
    X(MODE(COMM_ATOMIC_STORE, type, 0))                                                            \
    X(MODE(COMM_ATOMIC_ADD, type, 0))                                                              \
    X(MODE(COMM_ATOMIC_ADD, type, COMM_DETAIL_MODE_REPEATS))

bool cm_apply_lane(const struct lane_records *lane, char *memory, uint64_t words) {
    /* Only a comparison cares about an integer's sign. */
    const uint32_t sign = COMM_TYPE_INT32 ^ COMM_TYPE_UINT32;
    switch (lane->mode & ~sign) {
#define X(mode)                                                                                    \
    case mode:                                                                                     \
        return apply_as(mode, *lane, memory, words);
        COMMON_MODES(X, COMM_TYPE_UINT32)
        COMMON_MODES(X, COMM_TYPE_UINT64)
#undef X
    default:
        return apply_as(lane->mode, *lane, memory, words);
    }
}
