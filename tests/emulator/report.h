/* Ends the program with a message. */
#ifndef TESTS_EMULATOR_REPORT_H
#define TESTS_EMULATOR_REPORT_H

namespace emulator {

/* In a lane, it also prints the calls that led there. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void stop(const char *format, ...);

/* Prints where each lane of this thread's block is. */
[[noreturn]] void report_hang(const char *reason);

} // namespace emulator

#endif
