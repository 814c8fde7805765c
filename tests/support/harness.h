/* Runs Check tests in every locale of a job. The first failure or hang ends the whole job. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <communication.h>

#include <check.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* The exit status by which Automake knows a skipped test. */
enum {
    HARNESS_SKIPPED = 77
};

/* Check's assertions write to a file even when they hold, and jump to the main thread's stack when
 * they do not. These are for other threads and for long loops. */
#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0 : harness_fail(__FILE__, __LINE__, __VA_ARGS__))
#define REQUIRE_OK(call) harness_require_ok((call), #call, __FILE__, __LINE__)

__attribute__((noreturn, format(printf, 3, 4))) void harness_fail(const char *file, int line,
                                                                  const char *format, ...);
void harness_require_ok(comm_status_t status, const char *call, const char *file, int line);

/* Says what the running test is working on. A failure or a hang repeats it. */
__attribute__((format(printf, 1, 2))) void harness_describe(const char *format, ...);

/* Sets the locale that reports name, for jobs whose launcher does not give it. */
void harness_set_locale(int locale);

/* Runs one test now. It may take TEST_TIMEOUT seconds, 60 unless that is set. */
void harness_run(const TTest *test);

/* Like harness_run, for a test that ends with every locale meeting in a barrier. */
void harness_run_together(const TTest *test);

/* Runs the one test that the only argument names, and returns the program's exit status. */
int harness_run_named(int argc, char **argv, const TTest *const tests[], size_t count);

/* Prints why the test cannot run here, and makes harness_run_named return HARNESS_SKIPPED. */
void harness_skip(const char *reason);

#ifdef __cplusplus
}
#endif

#endif
