/* What tests need of the job that they run in. */
#ifndef TESTS_SUPPORT_JOB_H
#define TESTS_SUPPORT_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BARRIER() REQUIRE_OK(comm_barrier(COMM_TEAM_ALL))

/* Starts the library, and requires at least this many locales. */
void job_start(int minimum_locales);

/* This locale's neighbours in a ring. */
int job_next(void);
int job_previous(void);

/* Collective: the value that `root` gave. */
uint64_t job_broadcast(uint64_t value, int root);
void *job_broadcast_pointer(void *pointer, int root);

/* Collective: whether it holds on every locale. */
bool job_everywhere(bool condition);

/* comm_alloc, which must succeed. */
void *job_allocate(size_t bytes, comm_memory_t where);

/* Sets a word that its owner awaits with system_await. It completes nothing else. */
void job_signal(uint64_t *word, int locale, uint64_t value);

/* How often a timer may have sent prompt operations since a time of system_seconds. However well
 * they are batched, a slow stream takes that many more messages. */
uint64_t job_prompt_ticks_since(double start);

#ifdef __cplusplus
}
#endif

#endif
