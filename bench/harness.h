/* What every benchmark program does around its workloads.
 *
 *   PROGRAM SECONDS [WORKLOAD:BYTES]...
 *
 * runs each workload in turn, with about SECONDS for each timed loop, and writes for run.py:
 *
 *   route WORKLOAD:BYTES NAME             the route taken, where the library tells
 *   time WORKLOAD:BYTES LABEL NANOSECONDS for one operation; "inf" if it made no progress
 *   done WORKLOAD:BYTES                   from every process, once its data has proved right */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stddef.h>

/* Rank 0 copies and times. */
#define ORIGIN 0
#define TARGET 1

struct task {
    const char *key;
    size_t bytes;
    double seconds;
    /* When main began, on the clock of measure_now. */
    double began;
};

/* `run` is collective. A list of workloads ends with an empty one. */
struct workload {
    const char *name;
    void (*run)(const struct task *task);
};

/* Those that every library can run. */
extern const struct workload common_workloads[];

/* `extra` and `prepare`, which runs once after the library has started, may be NULL. */
int harness_main(int argc, char *argv[], const struct workload extra[], void (*prepare)(void));

void harness_report_time(const struct task *task, const char *label, double seconds);
/* Ignores NULL. */
void harness_report_route(const struct task *task, const char *route);

/* Ends the job. */
__attribute__((noreturn)) void harness_fail(const char *subject, const char *problem);

/* Page-aligned memory for free(). */
long *harness_allocate(size_t bytes);

#endif
