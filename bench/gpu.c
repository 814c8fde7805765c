/* This library with a GPU in use: the common workloads, and copies beside the runtime's own. */
#include "../tests/gpu/runtime.h"
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdio.h>
#include <stdlib.h>

enum place {
    PAGEABLE,
    PINNED,
    OWN_GPU,
    PEER_GPU
};

struct copy {
    long *dst;
    long *src;
    /* The same two as the runtime knows them; NULL for memory that this process has not mapped. */
    long *mapped_dst;
    long *mapped_src;
    size_t words;
};

static void library_copies(void *context, size_t repeats) {
    const struct copy copy = *(struct copy *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_require(comm_copy(copy.dst, copy.src, copy.words, 0));
    }
}

static void runtime_copies(void *context, size_t repeats) {
    const struct copy copy = *(struct copy *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        test_gpu_copy_async_wait(copy.mapped_dst, copy.mapped_src, copy.words * sizeof(long));
    }
}

static long *acquire(enum place place, size_t bytes, long *symmetric) {
    switch (place) {
    case PAGEABLE:
        return harness_allocate(bytes);
    case PINNED:
        return test_gpu_pinned_malloc(bytes);
    case OWN_GPU:
        return test_gpu_malloc(bytes);
    default:
        return comm_on(symmetric, TARGET);
    }
}

static void release(enum place place, long *buffer) {
    if (place == PAGEABLE) {
        free(buffer);
    } else if (place == PINNED) {
        test_gpu_pinned_free(buffer);
    } else if (place == OWN_GPU) {
        test_gpu_free(buffer);
    }
}

/* Comes before the timing, in which the runtime fills the same destination. That starts as zeros
 * or as what an earlier workload left, so it is cleared. */
static void verify(const struct task *task, struct copy *copy) {
    long *const scratch = harness_allocate(task->bytes);
    pattern_fill(scratch, copy->words);
    backend_require(comm_copy(copy->src, scratch, copy->words, 0));
    pattern_clear(scratch, copy->words);
    backend_require(comm_copy(copy->dst, scratch, copy->words, 0));
    library_copies(copy, 1);
    backend_require(comm_copy(scratch, copy->dst, copy->words, 0));
    harness_verify(task, pattern_holds(scratch, copy->words));
    free(scratch);
}

static void time_at_origin(const struct task *task, enum place to, enum place from,
                           long *symmetric) {
    struct copy copy = {
        .dst = acquire(to, task->bytes, symmetric),
        .src = acquire(from, task->bytes, symmetric),
        .words = task->bytes / sizeof(long),
    };
    verify(task, &copy);
    copy.mapped_dst = to == PEER_GPU ? comm_local(copy.dst) : copy.dst;
    copy.mapped_src = from == PEER_GPU ? comm_local(copy.src) : copy.src;
    const bool mapped = copy.mapped_dst && copy.mapped_src;

    struct loop loops[] = {{.run = library_copies}, {.run = runtime_copies}};
    measure_loops(loops, mapped ? 2 : 1, &copy, task->seconds);
    harness_report_time(task, "copy", loops[0].seconds);
    if (mapped) {
        harness_report_time(task, "runtime", loops[1].seconds);
    }
    harness_report_route(task, comm_route(copy.dst, copy.src));
    release(to, copy.dst);
    release(from, copy.src);
}

static void time_copy(const struct task *task, enum place to, enum place from) {
    long *const symmetric = comm_alloc(task->bytes, 1, COMM_GPU);
    if (!symmetric) {
        backend_abort();
    }
    if (comm_here() == ORIGIN) {
        time_at_origin(task, to, from, symmetric);
    }
    backend_require(comm_barrier(COMM_TEAM_ALL));
    backend_require(comm_free(symmetric));
}

static void gpu_put(const struct task *task) {
    time_copy(task, PEER_GPU, OWN_GPU);
}

static void gpu_get(const struct task *task) {
    time_copy(task, OWN_GPU, PEER_GPU);
}

static void from_pinned(const struct task *task) {
    time_copy(task, OWN_GPU, PINNED);
}

static void to_pinned(const struct task *task) {
    time_copy(task, PINNED, OWN_GPU);
}

static void from_pageable(const struct task *task) {
    time_copy(task, OWN_GPU, PAGEABLE);
}

static void to_pageable(const struct task *task) {
    time_copy(task, PAGEABLE, OWN_GPU);
}

/* From here on, the library has to reckon with any plain pointer being GPU memory. */
static void use_gpu(void) {
    const char *const problem =
        test_gpu_open() ? comm_route_problem("gpu-local") : "no GPU runtime with a device";
    if (problem) {
        printf("no-gpu %s\n", problem);
        backend_finalize();
        exit(EXIT_NO_GPU);
    }
    const long word = 1;
    long *const on_gpu = test_gpu_malloc(sizeof word);
    backend_require(comm_copy(on_gpu, &word, 1, 0));
    test_gpu_free(on_gpu);
    printf("gpu %s\n", test_gpu_name());
}

int main(int argc, char *argv[]) {
    static const struct workload workloads[] = {
        {"gpu-put", gpu_put},
        {"gpu-get", gpu_get},
        {"from-pinned", from_pinned},
        {"to-pinned", to_pinned},
        {"from-pageable", from_pageable},
        {"to-pageable", to_pageable},
        {0},
    };
    static const struct workload *const lists[] = {common_workloads, workloads, gpu_shape_workloads,
                                                   NULL};
    return harness_main(argc, argv, lists, use_gpu, 2);
}
