/* Comes before all else in a source for the emulator, since <communication.h> needs it. */
#ifndef TESTS_EMULATOR_PRELUDE_H
#define TESTS_EMULATOR_PRELUDE_H

#define EMULATOR_PER_THREAD __attribute__((tls_model("initial-exec"))) __thread

namespace emulator {

struct lane;
/* Null in host code. */
extern EMULATOR_PER_THREAD lane *running_lane;

} // namespace emulator

#define COMM_DETAIL_KERNELS 1
#define COMM_DETAIL_EITHER(in_kernel, on_host)                                                     \
    (::emulator::running_lane != nullptr ? (in_kernel) : (on_host))
#define COMM_DETAIL_MACHINE_HEADER "emulator/machine.h"

#endif
