/* Clocks, threads and processes. Whatever fails here fails the test. */
#ifndef TESTS_SUPPORT_SYSTEM_H
#define TESTS_SUPPORT_SYSTEM_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

double system_seconds(void);
void system_sleep(double seconds);

/* An environment variable as a number. */
long system_number(const char *variable, long if_unset);

/* Zeroed, and aligned as malloc aligns. */
void *system_allocate(size_t bytes);

pthread_t system_start_thread(void *(*body)(void *), void *argument);
void system_join_thread(pthread_t thread);

/* Runs `body` in a child made by fork, and returns the child's status as waitpid gives it. */
int system_run_in_child(int (*body)(void *), void *argument);

/* Waits, without calling the library, until the word is at least `value`. An acquire. */
void system_await(const uint64_t *word, uint64_t value);

/* Waits until every thread of the process has been stopped by a signal. */
void system_await_stopped(pid_t process);

/* A size such as "VmRSS" from this process's status file, in bytes. */
size_t system_memory(const char *field);

size_t system_installed_memory(void);

/* Counts this process's threads of that name. `seconds`, unless NULL, gets the processor time of
 * the first. */
long system_threads_named(const char *name, double *seconds);

#ifdef __cplusplus
}
#endif

#endif
