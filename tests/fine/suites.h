/* Tests of fine-grained access. Each suite is collective, and runs in a job of any shape. */
#ifndef TESTS_FINE_SUITES_H
#define TESTS_FINE_SUITES_H

#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "tools.h"

struct suite {
    const char *name;
    void (*run)(void);
};

/* A whole program: starts the job, runs the suites that the arguments name or else all of them,
 * and returns the exit status. */
int suites_main(int argc, char **argv, const struct suite suites[], size_t count);

void suite_unordered(void);
void suite_batching(void);
void suite_delivery(void);
void suite_aggregators(void);
void suite_atomics(void);
void suite_contention(void);
void suite_ordering(void);
void suite_order(void);
void suite_prompt(void);
void suite_signals(void);
void suite_waits(void);
void suite_model(void);
void suite_bad_input(void);

/* The body of suite_ordering. The writer calls `slow_down` with the locale that holds the data
 * before it writes, and with -1 afterwards. */
void ordering_check(void (*slow_down)(int locale));

/* The same for comm_order. It gives -1 between the two writes that must stay in order. */
void order_check(void (*slow_down)(int locale));

#endif
