/* What the OpenSHMEM suites share. Each PE acts on the next, and is acted on by the previous. */
#ifndef TESTS_SHMEM_SUPPORT_H
#define TESTS_SHMEM_SUPPORT_H

#include "../support/harness.h"

#include <shmem.h>

#define ARENA_BYTES (64 * KIB)

extern int me;
extern int pes;
extern int next;
extern int previous;

/* A context whose team numbers the PEs backwards, and its number for the next PE. */
extern shmem_ctx_t backwards;
extern int next_backwards;

/* Starts the library. The arena is a static variable, or on the heap. */
void support_start(bool static_arena);

/* Collective: the same symmetric memory every time, zeroed. */
void *arena(void);

/* A call and not a branch, since the typed tests have thousands. */
#define EXPECT(condition) expect(condition, #condition, __func__, __FILE__, __LINE__)
void expect(bool holds, const char *text, const char *function, const char *file, int line);

/* The four ways to spell a call on the next PE. */
#define TYPED(name, call, ...) shmem##name##call(__VA_ARGS__, next)
#define TYPED_CONTEXT(name, call, ...) shmem_ctx##name##call(backwards, __VA_ARGS__, next_backwards)
#define GENERIC(name, call, ...) shmem##call(__VA_ARGS__, next)
#define GENERIC_CONTEXT(name, call, ...) shmem##call(backwards, __VA_ARGS__, next_backwards)

void suite_rma(void);
void suite_atomics(void);
void suite_waits(void);
void suite_ordering(void);
void suite_collectives(void);
void suite_shortcuts(void);
void suite_teams(void);
void suite_memory(void);

#endif
