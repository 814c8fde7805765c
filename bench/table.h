/* Index-gather and histogram: every process at once reads, or counts into, random words of a table
 * of which each holds BYTES. This part sets the problem, times a solution and checks it. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "harness.h"

#include <stddef.h>

/* By each process, in one pass. */
#define TABLE_ACCESSES ((size_t)1 << 21)

struct table {
    /* This process's share, which the solution allocates. */
    long *mine;
    /* An index's owner is index >> shift, and its place there is index & mask. */
    int shift;
    size_t mask;
    size_t *indices;
    long *results;
    /* The solution's own. */
    void *state;
};

/* One collective pass, with the whole job's work complete on return. */
typedef void (*table_pass_t)(const struct table *table);

/* Both are collective, and return the time of a pass per access of one process. */
double table_time_gather(const struct task *task, table_pass_t pass, long *mine, void *state);
double table_time_histogram(const struct task *task, table_pass_t pass, long *mine, void *state);

#endif
