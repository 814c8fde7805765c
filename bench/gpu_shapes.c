/* BYTES in rows, within one GPU's memory, beside the runtime's contiguous copy of as many. */
#include "../tests/gpu/runtime.h"
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>

/* The strided copy takes every other row of its source; the gather takes all, in random order. */
enum shape {
    STRIDED,
    GATHER
};

struct rows {
    long *dst;
    long *src;
    uint32_t *indices;
    size_t count;
    size_t words;
};

static void strided_copies(void *context, size_t repeats) {
    const struct rows rows = *(struct rows *)context;
    const ptrdiff_t dense[] = {(ptrdiff_t)rows.words, 1};
    const ptrdiff_t sparse[] = {2 * (ptrdiff_t)rows.words, 1};
    const size_t counts[] = {rows.count, rows.words};
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_require(comm_copy_strided(rows.dst, rows.src, dense, sparse, counts, 2, 0));
    }
}

static void gathers(void *context, size_t repeats) {
    const struct rows rows = *(struct rows *)context;
    const size_t shape[] = {rows.count, rows.words};
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_require(
            comm_copy_gather(rows.dst, rows.src, shape, 2, 0, rows.indices, rows.count, 0));
    }
}

static void contiguous_copies(void *context, size_t repeats) {
    const struct rows rows = *(struct rows *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        test_gpu_copy_async_wait(rows.dst, rows.src, rows.count * rows.words * sizeof(long));
    }
}

static size_t source_row(enum shape shape, size_t row, size_t count) {
    return shape == STRIDED ? 2 * row : pattern_shuffle(row, count);
}

static struct rows rows_open(enum shape shape, size_t bytes, size_t row_bytes) {
    const size_t source_bytes = shape == STRIDED ? 2 * bytes : bytes;
    const size_t count = bytes / row_bytes;
    const struct rows rows = {
        .dst = test_gpu_malloc(bytes),
        .src = test_gpu_malloc(source_bytes),
        .indices = test_gpu_malloc(count * sizeof(uint32_t)),
        .count = count,
        .words = row_bytes / sizeof(long),
    };
    long *const data = harness_allocate(source_bytes);
    pattern_clear(data, bytes / sizeof(long));
    test_gpu_copy(rows.dst, data, bytes);
    pattern_fill(data, source_bytes / sizeof(long));
    test_gpu_copy(rows.src, data, source_bytes);
    free(data);

    uint32_t *const indices = harness_allocate(count * sizeof *indices);
    for (size_t row = 0; row < count; row++) {
        indices[row] = (uint32_t)source_row(shape, row, count);
    }
    test_gpu_copy(rows.indices, indices, count * sizeof *indices);
    free(indices);
    return rows;
}

static void verify(const struct task *task, enum shape shape, const struct rows *rows) {
    long *const data = harness_allocate(task->bytes);
    test_gpu_copy(data, rows->dst, task->bytes);
    for (size_t row = 0; row < rows->count; row++) {
        const size_t first = source_row(shape, row, rows->count) * rows->words;
        for (size_t word = 0; word < rows->words; word++) {
            harness_verify(task, data[row * rows->words + word] == pattern_word(first + word));
        }
    }
    free(data);
}

static void time_rows(const struct task *task, enum shape shape, size_t row_bytes) {
    if (task->bytes < row_bytes) {
        harness_fail(task->key, "the size must be a row or more");
    }
    if (comm_here() == ORIGIN) {
        struct rows rows = rows_open(shape, task->bytes, row_bytes);
        struct loop loops[] = {{.run = shape == STRIDED ? strided_copies : gathers},
                               {.run = contiguous_copies}};
        /* Checked first, since the contiguous copy overwrites the result. */
        loops[0].run(&rows, 1);
        verify(task, shape, &rows);
        measure_loops(loops, 2, &rows, task->seconds);
        harness_report_time(task, "copy", loops[0].seconds);
        harness_report_time(task, "contiguous", loops[1].seconds);
        harness_report_route(task, comm_route(rows.dst, rows.src));
        test_gpu_free(rows.dst);
        test_gpu_free(rows.src);
        test_gpu_free(rows.indices);
    }
    backend_require(comm_barrier(COMM_TEAM_ALL));
}

static void strided_short(const struct task *task) {
    time_rows(task, STRIDED, 256);
}

static void strided_long(const struct task *task) {
    time_rows(task, STRIDED, 4096);
}

static void gather_short(const struct task *task) {
    time_rows(task, GATHER, 256);
}

static void gather_long(const struct task *task) {
    time_rows(task, GATHER, 4096);
}

const struct workload gpu_shape_workloads[] = {
    {"gpu-strided-256B", strided_short},
    {"gpu-strided-4KiB", strided_long},
    {"gpu-gather-256B", gather_short},
    {"gpu-gather-4KiB", gather_long},
    {0},
};
