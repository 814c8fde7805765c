#include "batch/apply.h"

#include "routes/porters.h"

#include <stdatomic.h>

/* Records this far ahead are prefetched, into the outer caches: those have room for more misses at
 * once, which saves a fifth of the time on a 64 MiB table. */
#define PREFETCH_RECORDS 64
/* Porters take parts of a lane this long. */
#define SHARED_RECORDS 8192
#define PART_RECORDS 1024
#define SAMPLES 32
#define LINE_BYTES 64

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

static bool apply(const struct lane_records *lane, char *memory, uint64_t words) {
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

struct application {
    const struct lane_records *lane;
    char *memory;
    uint64_t words;
    atomic_bool fell_outside;
};

static void apply_part(void *context, size_t first, size_t count) {
    struct application *const whole = context;
    struct lane_records part = *whole->lane;
    part.records += first * mode_record_bytes(part.mode);
    part.count = count;
    if (part.destinations != NULL) {
        part.destinations += first;
    } else if (part.fetched != NULL) {
        part.fetched += first * communication_type_size(mode_type(part.mode));
    }
    if (!apply(&part, whole->memory, whole->words)) {
        atomic_store_explicit(&whole->fell_outside, true, memory_order_relaxed);
    }
}

/* Cores that compete for one line are far slower than a single core. */
static bool is_spread_out(const struct lane_records *lane) {
    const size_t step = lane->count / SAMPLES * mode_record_bytes(lane->mode);
    const size_t size = communication_type_size(mode_type(lane->mode));
    uint64_t lines[SAMPLES];
    bool collides = false;
    for (size_t i = 0; i < SAMPLES; i++) {
        lines[i] =
            communication_word_read((uintptr_t)lane->records + i * step, 4) * size / LINE_BYTES;
        for (size_t j = 0; j < i; j++) {
            collides |= lines[j] == lines[i];
        }
    }
    return !collides;
}

bool cm_apply_lane(const struct lane_records *lane, char *memory, uint64_t words) {
    if (lane->count < SHARED_RECORDS || !is_spread_out(lane)) {
        return apply(lane, memory, words);
    }
    struct application whole = {lane, memory, words, false};
    cm_porters_share(&(const struct chore){apply_part, &whole, lane->count, PART_RECORDS});
    return !atomic_load_explicit(&whole.fell_outside, memory_order_relaxed);
}
