/* Where a lane is in the program. Unoptimised code lies in the order of its source. */
#ifndef TESTS_EMULATOR_PLACE_H
#define TESTS_EMULATOR_PLACE_H

#include <cstdint>

namespace emulator {

constexpr uint32_t deepest_call = 96;

/* What a frame pointer points at. */
struct frame {
    const frame *caller;
    uintptr_t return_address;
};

struct place {
    /* Two places with the same digest are taken to be one. */
    uint64_t digest;
    uint32_t depth;
    /* An address in the running function, and then the calls that led there. */
    uintptr_t path[deepest_call];

    void set(uintptr_t address, const frame *running);
    /* Compares the outermost calls that differ, so a callee counts as written where it is called.
     */
    bool precedes(const place &other) const;
};

/* The last jump back to the basic block whose tracing call returns to `head`, or else `latch`. */
uintptr_t end_of_loop(uintptr_t head, uintptr_t latch);

} // namespace emulator

#endif
