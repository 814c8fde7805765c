/* A resident block: one thread, which gives its waves turns. */
#ifndef TESTS_EMULATOR_BLOCK_H
#define TESTS_EMULATOR_BLOCK_H

#include "memory.h"
#include "wave.h"

#include "../standin/grid.h"

namespace emulator {

constexpr uint32_t narrowest_wave = 32;

/* It stays with its thread, and keeps its lanes for later kernels. */
struct block {
    fiber scheduler;
    const body *kernel;
    int device;

    lane *lanes[STANDIN_BLOCK_THREADS];
    wave waves[STANDIN_BLOCK_THREADS / narrowest_wave];
    uint32_t wave_count;
    /* How long it sleeps when all its waves wait. It grows until a lane publishes something. */
    long nap_ns;

    uint64_t barriers_passed;
    /* The threads whose condition held, at the coming barrier and at the last. */
    uint32_t arriving_count;
    uint32_t passed_count;

    /* Only their addresses matter, to ThreadSanitizer. */
    char start_key;
    char end_key;
    char barrier_keys[2];

    ordering::witness for_launch;
    block_memory memory;
};

extern EMULATOR_PER_THREAD block *own_block;

} // namespace emulator

#endif
