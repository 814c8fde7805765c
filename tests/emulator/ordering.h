/* Fences for ThreadSanitizer, which knows only of atomics that carry their own order. */
#ifndef TESTS_EMULATOR_ORDERING_H
#define TESTS_EMULATOR_ORDERING_H

#include <cstdint>

namespace emulator {

/* A lane's part in it. */
struct ordering {
    /* A fiber that runs no code, and knows only what the lane had done at its last release. Each
     * later store is published in its name. */
    struct witness {
        void *identity;
        bool informed;
    };
    witness for_gpu;
    witness for_system;

    /* The words loaded lately, from which an acquire takes what was published. */
    const volatile void *loaded[64];
    uint32_t loaded_count;

    void forget() {
        for_gpu.informed = false;
        for_system.informed = false;
        loaded_count = 0;
    }
};

/* A launch is a release too: whoever sees a kernel's store sees all that came before the kernel. */
void witness_launch();

} // namespace emulator

#endif
