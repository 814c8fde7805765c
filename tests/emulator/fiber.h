/* Stacks that a thread switches between, with the sanitizers kept informed. */
#ifndef TESTS_EMULATOR_FIBER_H
#define TESTS_EMULATOR_FIBER_H

#include <cstddef>
#include <cstdint>

namespace emulator {

struct fiber {
    /* While it is not running. */
    void *stack_pointer;
    const char *stack_bottom;
    size_t stack_bytes;
    void *thread_sanitizer;

    /* Makes it stand for the calling thread's own stack. */
    void adopt_thread();
    /* The entry must first call `arrive`, and never return. Its caller's frame pointer is null. */
    void create(void (*entry)(), uint32_t number);

    bool holds(const volatile void *address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(stack_bottom) <
               stack_bytes;
    }
};

/* Orders nothing, as far as ThreadSanitizer knows. */
void switch_fiber(fiber &from, fiber &to);
void arrive();

} // namespace emulator

#endif
