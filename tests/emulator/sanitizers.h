/* The sanitizers' functions, which are null in a program without them. The emulator itself is never
 * instrumented, since all lanes share its state. */
#ifndef TESTS_EMULATOR_SANITIZERS_H
#define TESTS_EMULATOR_SANITIZERS_H

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>

#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_acquire
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_release
#pragma weak __tsan_switch_to_fiber

namespace emulator {

inline bool watches_threads() {
    return &__tsan_acquire != nullptr;
}

/* All that came before a `hand_over` comes before what follows a later `take_over` of that key. */
inline void hand_over(const volatile void *key) {
    if (watches_threads()) {
        __tsan_release(const_cast<void *>(key));
    }
}

inline void take_over(const volatile void *key) {
    if (watches_threads()) {
        __tsan_acquire(const_cast<void *>(key));
    }
}

} // namespace emulator

#endif
