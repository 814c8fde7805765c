/* What the tests of stream-ordered calls share. Each locale sends to the next in a ring. */
#ifndef TESTS_STREAMS_SUITE_H
#define TESTS_STREAMS_SUITE_H

#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#define ARENA_BYTES (8 * MIB)

/* Symmetric, by kind of memory; and pinned. */
extern unsigned char *arenas[COMM_GPU + 1];
extern unsigned char *pinned;
extern void *stream;

/* Stops a stream where it is, until the latch is opened. There is one latch. */
void latch_close(void *on);
void latch_open(void);

/* A seed that differs by locale and round. */
uint64_t seed_of(int locale, size_t round);

void suite_copies(void);
void suite_order(void);
void suite_refusals(void);
/* For a job with a short COMM_TIMEOUT. */
void suite_timeouts(void);

#endif
