/* What every benchmark program does around its workloads.
 *
 *   PROGRAM SECONDS [WORKLOAD:BYTES]...
 *
 * runs each workload in turn, with about SECONDS for each timed loop, and writes for run.py:
 *
 *   route WORKLOAD:BYTES NAME             the route taken, where the library tells
 *   time WORKLOAD:BYTES LABEL NANOSECONDS for one operation; "inf" if it made no progress
 *   count WORKLOAD:BYTES LABEL NUMBER     for what is not a time
 *   done WORKLOAD:BYTES                   from every process, once its data has proved right */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* Rank 0 copies and times. */
#define ORIGIN 0
#define TARGET 1

#define EXIT_NO_GPU 77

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
extern const struct workload collective_workloads[];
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
extern const struct workload thread_workloads[];
/* Functions, since hipcc would also put a constant list on the GPU. */
const struct workload *tile_collective_workloads(void);
const struct workload *tile_workloads(void);

/* `lists` ends with NULL. `prepare` runs once after the library has started, and may be NULL. */
int harness_main(int argc, char *argv[], const struct workload *const lists[],
                 void (*prepare)(void), int fewest_processes);

void harness_report_time(const struct task *task, const char *label, double seconds);
void harness_report_count(const struct task *task, const char *label, size_t count);
/* Ignores NULL. */
void harness_report_route(const struct task *task, const char *route);

/* Ends the job. */
__attribute__((noreturn)) void harness_fail(const char *subject, const char *problem);

/* Ends the job unless the data is `right`. */
void harness_verify(const struct task *task, bool right);

/* Page-aligned memory for free(). */
void *harness_allocate(size_t bytes);

#endif
