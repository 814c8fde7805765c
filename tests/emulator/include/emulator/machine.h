/* The machine of <communication/detail/device/machine.h>, for the emulator. */
#ifndef TESTS_EMULATOR_MACHINE_H
#define TESTS_EMULATOR_MACHINE_H

#include <hip/hip_runtime.h>

#define COMM_DEVICE_INLINE inline
#define COMM_DEVICE_CALL inline
#define COMM_DEVICE_UNROLL
#define COMM_DEVICE_ROLLED

namespace communication {
namespace machine {

using emulator::ballot;
using emulator::clock_ns;
using emulator::is_private;
using emulator::is_shared;
using emulator::shuffle;
using emulator::thread_in_block;
using emulator::wave_barrier;

/* For each device of the stand-in. A kernel may still be reading an old copy, so all are kept. */
struct constants_copy {
    communication_constants values;
    const constants_copy *older;
};

static const constants_copy unset_constants = {};
static const constants_copy *newest_constants[2] = {&unset_constants, &unset_constants};

[[maybe_unused]] static const communication_constants &constants() {
    return __atomic_load_n(&newest_constants[emulator::device()], __ATOMIC_ACQUIRE)->values;
}

[[maybe_unused]] static int set_constants(const communication_constants *values, void *,
                                          void **function) {
    int device = 0;
    const hipError_t error = hipGetDevice(&device);
    __atomic_store_n(&newest_constants[device],
                     new constants_copy{*values, newest_constants[device]}, __ATOMIC_RELEASE);
    *function = nullptr;
    return error;
}

[[maybe_unused]] __attribute__((destructor)) static void free_constants() {
    for (const constants_copy *&newest : newest_constants) {
        while (newest != &unset_constants) {
            const constants_copy *const older = newest->older;
            delete newest;
            newest = older;
        }
    }
}

EMULATOR_INLINE uint32_t wave_width() {
    return static_cast<uint32_t>(warpSize);
}

EMULATOR_INLINE uint32_t lane() {
    return emulator::lane_in_wave();
}

EMULATOR_INLINE lanes active() {
    return emulator::vote(true);
}

constexpr bool in_lockstep = true;

EMULATOR_INLINE bool any_waiting(lanes among, bool waiting) {
    return ballot(among, waiting) != 0;
}

EMULATOR_INLINE void block_barrier() {
    __syncthreads();
}

inline pair *block_cell() {
    __shared__ pair cell;
    return &cell;
}

template <scope, class W>
EMULATOR_INLINE W load(const W *word) {
    return emulator::load(word);
}

template <scope, class W>
EMULATOR_INLINE void store(W *word, W value) {
    emulator::store(word, value);
}

template <scope, class W>
EMULATOR_INLINE W fetch_add(W *word, W value) {
    return emulator::fetch_add(word, value);
}

template <scope, class W>
EMULATOR_INLINE W exchange(W *word, W value) {
    return emulator::exchange(word, value);
}

template <scope, class W>
EMULATOR_INLINE W compare_exchange(W *word, W expected, W desired) {
    return emulator::compare_exchange(word, expected, desired);
}

inline uint64_t fetch_max(uint64_t *word, uint64_t value) {
    return atomicMax(word, value);
}

/* The low word is read first and written last, so the high one is at least as new. */
template <scope>
EMULATOR_INLINE pair load_pair(const void *p) {
    emulator::check_word(p, sizeof(pair));
    const uint64_t *const words = static_cast<const uint64_t *>(p);
    const uint64_t low = emulator::after_load(words, __atomic_load_n(words, __ATOMIC_RELAXED));
    return {low, emulator::after_load(words + 1, __atomic_load_n(words + 1, __ATOMIC_RELAXED))};
}

EMULATOR_INLINE pair load_stale(const void *p) {
    pair value;
    emulator::load_stale(p, &value.low, &value.high);
    return value;
}

template <caching C, class W>
EMULATOR_INLINE W load_data(const W *word) {
    if constexpr (C == caching::allowed) {
        emulator::check_word(word, sizeof *word);
        return *word;
    } else if constexpr (sizeof(W) == sizeof(pair)) {
        return load_pair<scope::system>(word);
    } else {
        return emulator::load(word);
    }
}

template <caching C, class W>
EMULATOR_INLINE void store_data(W *word, W value) {
    if constexpr (C == caching::allowed) {
        emulator::check_word(word, sizeof *word);
        *word = value;
    } else if constexpr (sizeof(W) == sizeof(pair)) {
        emulator::before_store(word);
        __atomic_store_n(&word->high, value.high, __ATOMIC_RELAXED);
        __atomic_store_n(&word->low, value.low, __ATOMIC_RELAXED);
    } else {
        emulator::store(word, value);
    }
}

template <scope S>
EMULATOR_INLINE void release() {
    emulator::release(S == scope::system);
}

template <scope S>
EMULATOR_INLINE void acquire() {
    emulator::acquire(S == scope::system);
}

template <scope S>
EMULATOR_INLINE void fence() {
    emulator::full_fence(S == scope::system);
}

EMULATOR_INLINE void pause(uint32_t) {
    emulator::pause();
}

EMULATOR_INLINE void trap() {
    __builtin_trap();
}

} // namespace machine
} // namespace communication

#endif
