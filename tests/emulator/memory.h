/* What a block knows of memory. */
#ifndef TESTS_EMULATOR_MEMORY_H
#define TESTS_EMULATOR_MEMORY_H

#include "modules.h"

#include "../standin/grid.h"

namespace emulator {

struct block_memory {
    const void *shared_variable;
    span shared;
    span dynamic;

    /* No allocation ends while a kernel runs, so these hold until the block does. */
    span reachable[8];
    uint32_t reachable_found;

    /* The first value that the block read at an address, until another address displaces it. */
    struct {
        uint64_t block_number;
        uintptr_t address;
        uint64_t words[2];
    } stale[1024];
    uint64_t block_number;

    alignas(16) char dynamic_bytes[STANDIN_SHARED_BYTES];

    void start(const void *module_variable, size_t shared_bytes);
};

} // namespace emulator

#endif
