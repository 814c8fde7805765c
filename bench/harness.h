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

#include <stdbool.h>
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

/* For every library. */
extern const struct workload common_workloads[];
extern const struct workload fetch_add_workloads[];
extern const struct workload mix_workloads[];
extern const struct workload random_workloads[];
extern const struct workload strided_workloads[];
/* For this library and for MPI, each with code of its own. */
extern const struct workload ping_pong_workloads[];
extern const struct workload table_workloads[];
/* For this library alone. */
extern const struct workload cached_workloads[];
extern const struct workload gpu_shape_workloads[];

/* `lists` ends with NULL. `prepare` runs once after the library has started, and may be NULL. */
int harness_main(int argc, char *argv[], const struct workload *const lists[],
                 void (*prepare)(void));

void harness_report_time(const struct task *task, const char *label, double seconds);
/* Ignores NULL. */
void harness_report_route(const struct task *task, const char *route);

/* Ends the job. */
__attribute__((noreturn)) void harness_fail(const char *subject, const char *problem);

/* Ends the job unless the data is `right`. */
void harness_verify(const struct task *task, bool right);

/* Page-aligned memory for free(). */
void *harness_allocate(size_t bytes);

#endif
