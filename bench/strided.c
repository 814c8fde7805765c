/* Blocking puts of BYTES in single words, between the same places of two equal arrays. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>

/* Not a power of two, at which a whole column would compete for a few sets of the CPU's cache. */
#define MATRIX_WIDTH 1000

struct transfer {
    struct window window;
    struct described described;
    long *local;
};

static void grid_puts(void *context, size_t repeats) {
    const struct transfer transfer = *(struct transfer *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_put_grid(transfer.window, transfer.local, &transfer.described);
    }
}

/* Whether the grid holds the pattern and all else is zero. Clears the grid. */
static bool only_grid_arrived(struct grid grid, long *array, size_t words) {
    long difference = 0;
    for (size_t i = 0; i < grid.counts[0]; i++) {
        for (size_t j = 0; j < grid.counts[1]; j++) {
            const size_t index = i * (size_t)grid.strides[0] + j * (size_t)grid.strides[1];
            array[index] ^= pattern_word(index);
        }
    }
    for (size_t index = 0; index < words; index++) {
        difference |= array[index];
    }
    return difference == 0;
}

static void time_grid(const struct task *task, struct grid grid) {
    const size_t words = grid.counts[0] * (size_t)grid.strides[0];
    struct transfer transfer = {
        .window = backend_allocate(words * sizeof(long), TARGET),
        .described = backend_describe(grid),
    };
    if (backend_rank() == ORIGIN) {
        transfer.local = harness_allocate(words * sizeof(long));
        pattern_fill(transfer.local, words);
    } else if (backend_rank() == TARGET) {
        pattern_clear(transfer.window.mine, words);
    }
    backend_barrier(transfer.window);
    if (backend_rank() == ORIGIN) {
        struct loop loop = {.run = grid_puts};
        measure_loops(&loop, 1, &transfer, task->seconds);
        harness_report_time(task, "copy", loop.seconds / (double)(grid.counts[0] * grid.counts[1]));
        harness_report_route(task, backend_route(transfer.window));
    }
    backend_barrier(transfer.window);
    if (backend_rank() == TARGET) {
        harness_verify(task, only_grid_arrived(grid, transfer.window.mine, words));
    }
    backend_forget(&transfer.described);
    backend_release(transfer.window);
    free(transfer.local);
}

static void column(const struct task *task) {
    const size_t height = task->bytes / sizeof(long);
    time_grid(task, (struct grid){{1, height}, {(ptrdiff_t)height * MATRIX_WIDTH, MATRIX_WIDTH}});
}

/* The face across the fastest axis. Ghost cells keep its two dimensions from merging into one. */
static void face(const struct task *task) {
    const size_t words = task->bytes / sizeof(long);
    const size_t side = (size_t)1 << __builtin_ctzl(words) / 2;
    const ptrdiff_t pitch = (ptrdiff_t)side + 2;
    time_grid(task, (struct grid){{words / side, side}, {pitch * pitch, pitch}});
}

const struct workload strided_workloads[] = {
    {"column", column},
    {"face", face},
    {0},
};
