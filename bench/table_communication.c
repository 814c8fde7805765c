/* Index-gather and histogram as the plain loops that a user of this library would write. */
#include "backend.h"
#include "table.h"

static void gather_pass(const struct table *shared) {
    const struct table table = *shared;
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        const size_t index = table.indices[at];
        const long *const word = comm_on(table.mine, (int)(index >> table.shift));
        comm_copy(&table.results[at], word + (index & table.mask), 1, COMM_UNORDERED);
    }
    backend_require(comm_barrier(COMM_TEAM_ALL));
}

static void histogram_pass(const struct table *shared) {
    const struct table table = *shared;
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        const size_t index = table.indices[at];
        long *const word = comm_on(table.mine, (int)(index >> table.shift));
        comm_atomic_add(word + (index & table.mask), 1, NULL, COMM_UNORDERED);
    }
    backend_require(comm_barrier(COMM_TEAM_ALL));
}

static void finish(const struct task *task, struct window window, double seconds) {
    if (comm_here() == ORIGIN) {
        harness_report_time(task, "copy", seconds);
        harness_report_route(task, backend_route(window));
    }
    backend_release(window);
}

static void gather(const struct task *task) {
    const struct window window = backend_allocate(task->bytes, TARGET);
    finish(task, window, table_time_gather(task, gather_pass, window.mine, NULL));
}

static void histogram(const struct task *task) {
    const struct window window = backend_allocate(task->bytes, TARGET);
    finish(task, window, table_time_histogram(task, histogram_pass, window.mine, NULL));
}

const struct workload table_workloads[] = {
    {"gather", gather},
    {"histogram", histogram},
    {0},
};
