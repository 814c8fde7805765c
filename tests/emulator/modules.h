/* The memory of the program and its libraries. An answer is empty if there is none. */
#ifndef TESTS_EMULATOR_MODULES_H
#define TESTS_EMULATOR_MODULES_H

#include <cstddef>
#include <cstdint>

namespace emulator {

struct span {
    uintptr_t first;
    uintptr_t end;

    bool holds(uintptr_t address, size_t bytes = 1) const {
        return address >= first && address < end && bytes <= end - address;
    }
};

span segment_around(uintptr_t address);
/* The calling thread's variables of one module. */
span thread_storage_around(uintptr_t address);

} // namespace emulator

#endif
