/* Blocking, relaxed fetch-adds by one process on another's word. */
#include "backend.h"
#include "harness.h"
#include "measure.h"

struct counter {
    struct window window;
    long added;
    /* Not zero once a fetched value was other than the number of adds before it. */
    long wrong;
};

static void fetch_adds(void *context, size_t repeats) {
    struct counter counter = *(struct counter *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        counter.wrong |= backend_fetch_add(counter.window, 1) ^ counter.added++;
    }
    *(struct counter *)context = counter;
}

static void fetch_add(const struct task *task) {
    struct counter counter = {.window = backend_allocate(task->bytes, TARGET)};
    *counter.window.mine = 0;
    backend_barrier(counter.window);
    if (backend_rank() == ORIGIN) {
        struct loop loop = {.run = fetch_adds};
        measure_loops(&loop, 1, &counter, task->seconds);
        backend_complete(counter.window);
        harness_verify(task, counter.wrong == 0);
        harness_report_time(task, "copy", loop.seconds);
        harness_report_route(task, backend_route(counter.window));
    }
    backend_barrier(counter.window);
    const long added = backend_share(counter.added);
    harness_verify(task, backend_rank() != TARGET || *counter.window.mine == added);
    backend_release(counter.window);
}

const struct workload fetch_add_workloads[] = {
    {"fetch-add", fetch_add},
    {0},
};
