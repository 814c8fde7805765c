/* Contiguous copies and start-up, compiled against every back end.
 *
 * A timed loop takes what it needs into locals first. Otherwise each library call would make the
 * compiler load it again, as no real program's inner loop does. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A sweep covers this many consecutive words: enough to hide its one completion. */
#define SWEEP_WORDS ((size_t)8192)
/* Odd, so sweeps reach every part of an array; large, so even a short run ranges over all of it. */
#define SWEEP_STRIDE 257
#define MAX_LATENCIES 100000

enum direction {
    PUT,
    GET
};

struct transfer {
    enum direction direction;
    struct window window;
    size_t words;
    /* The origin's ordinary memory. Only sweeps use more of it than `words`. */
    long *local;
    size_t local_words;
    /* Where in `local` the next sweep begins. */
    size_t first;
};

typedef void (*run_t)(void *context, size_t repeats);

static struct transfer transfer_open(enum direction direction, size_t words, size_t local_words) {
    struct transfer transfer = {
        .direction = direction,
        .window = backend_allocate(words * sizeof(long), TARGET),
        .words = words,
        .local_words = local_words,
    };
    if (backend_rank() == ORIGIN) {
        transfer.local = harness_allocate(local_words * sizeof(long));
        (direction == PUT ? pattern_fill : pattern_clear)(transfer.local, local_words);
    } else if (backend_rank() == TARGET) {
        (direction == GET ? pattern_fill : pattern_clear)(transfer.window.mine, words);
    }
    backend_barrier(transfer.window);
    return transfer;
}

/* Runs the loop once more onto a cleared destination, which a baseline may have filled, and checks
 * that end. A get is checked before any other call could complete it. */
static void transfer_verify(const struct task *task, struct transfer *transfer, run_t run) {
    const bool put = transfer->direction == PUT;
    const bool receiving = backend_rank() == (put ? TARGET : ORIGIN);
    long *const destination = put ? transfer->window.mine : transfer->local;
    backend_barrier(transfer->window);
    if (receiving) {
        pattern_clear(destination, transfer->words);
    }
    backend_barrier(transfer->window);
    transfer->first = 0;
    if (backend_rank() == ORIGIN) {
        run(transfer, 1);
    }
    if (put) {
        backend_barrier(transfer->window);
    }
    harness_verify(task, !receiving || pattern_holds(destination, transfer->words));
}

static void transfer_close(const struct task *task, struct transfer *transfer, run_t run) {
    transfer_verify(task, transfer, run);
    if (backend_rank() == ORIGIN) {
        harness_report_route(task, backend_route(transfer->window));
    }
    backend_barrier(transfer->window);
    backend_release(transfer->window);
    free(transfer->local);
}

/* ---- Timed loops ---- */

static void put_sweeps(void *context, size_t repeats) {
    struct transfer *const transfer = context;
    const struct window window = transfer->window;
    const size_t words = transfer->words;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const long *const src = transfer->local + transfer->first;
        for (size_t index = 0; index < words; index++) {
            backend_put_word(window, index, src + index);
        }
        backend_complete(window);
        transfer->first = (transfer->first + SWEEP_STRIDE * words) % transfer->local_words;
    }
}

static void get_sweeps(void *context, size_t repeats) {
    const struct transfer transfer = *(struct transfer *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t index = 0; index < transfer.words; index++) {
            backend_get_word(transfer.window, transfer.local + index, index);
        }
        backend_complete(transfer.window);
    }
}

static void fenced_puts(void *context, size_t repeats) {
    const struct transfer transfer = *(struct transfer *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_put_word(transfer.window, 0, transfer.local);
        backend_complete(transfer.window);
    }
}

static void blocking_puts(void *context, size_t repeats) {
    const struct transfer transfer = *(struct transfer *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_put(transfer.window, transfer.local, transfer.words);
    }
}

static void blocking_gets(void *context, size_t repeats) {
    const struct transfer transfer = *(struct transfer *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        backend_get(transfer.window, transfer.local, transfer.words);
    }
}

/* Between the very same buffers, so that pages, alignment and caches are equal. */
static void memory_copies(void *context, size_t repeats) {
    const struct transfer *const transfer = context;
    long *const mapped = backend_mapped(transfer->window);
    long *const dst = transfer->direction == PUT ? mapped : transfer->local;
    const long *const src = transfer->direction == PUT ? transfer->local : mapped;
    const size_t bytes = transfer->words * sizeof(long);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        memcpy(dst, src, bytes);
        __asm__ volatile("" : : "r"(dst) : "memory");
    }
}

/* ---- With the target waiting in a barrier ---- */

static void time_words(const struct task *task, enum direction direction, run_t run) {
    const size_t local_words = task->bytes / sizeof(long);
    const size_t words = local_words < SWEEP_WORDS ? local_words : SWEEP_WORDS;
    struct transfer transfer = transfer_open(direction, words, local_words);
    if (backend_rank() == ORIGIN) {
        struct loop loop = {.run = run};
        measure_loops(&loop, 1, &transfer, task->seconds);
        harness_report_time(task, "copy", loop.seconds / (double)words);
    }
    transfer_close(task, &transfer, run);
}

static void time_blocks(const struct task *task, enum direction direction, run_t run) {
    const size_t words = task->bytes / sizeof(long);
    struct transfer transfer = transfer_open(direction, words, words);
    if (backend_rank() == ORIGIN) {
        const bool mapped = backend_mapped(transfer.window) != NULL;
        struct loop loops[] = {{.run = run}, {.run = memory_copies}};
        measure_loops(loops, mapped ? 2 : 1, &transfer, task->seconds);
        harness_report_time(task, "copy", loops[0].seconds);
        if (mapped) {
            harness_report_time(task, "memcpy", loops[1].seconds);
        }
    }
    transfer_close(task, &transfer, run);
}

static void put_words(const struct task *task) {
    time_words(task, PUT, put_sweeps);
}

static void get_words(const struct task *task) {
    time_words(task, GET, get_sweeps);
}

static void put_fence(const struct task *task) {
    if (task->bytes != sizeof(long)) {
        harness_fail(task->key, "moves one word");
    }
    time_words(task, PUT, fenced_puts);
}

static void put(const struct task *task) {
    time_blocks(task, PUT, blocking_puts);
}

static void get(const struct task *task) {
    time_blocks(task, GET, blocking_gets);
}

/* ---- With the target computing ---- */

/* A copy that is still under way at `give_up` needed the target's help, and has no latency. */
static void sample_latencies(const struct task *task, struct transfer *transfer, run_t run,
                             double stop, double give_up) {
    static double latencies[MAX_LATENCIES];
    size_t count = 0;
    const double start = measure_now();
    double latest = start;
    do {
        const double before = latest;
        run(transfer, 1);
        latest = measure_now();
        latencies[count++] = latest - before;
    } while (latest < stop && count < MAX_LATENCIES);
    const bool stalled = latest >= give_up;
    harness_report_time(task, "copy", stalled ? HUGE_VAL : (latest - start) / (double)count);
    harness_report_time(task, "p99", stalled ? HUGE_VAL : measure_quantile(latencies, count, 0.99));
}

static void compute_until(double time) {
    while (measure_now() < time) {
    }
}

static void time_computing(const struct task *task, enum direction direction, run_t run) {
    /* Long enough for the target to have left the barrier, and for a slow copy to end. */
    const double margin = 0.02;
    const size_t words = task->bytes / sizeof(long);
    struct transfer transfer = transfer_open(direction, words, words);
    if (backend_rank() == ORIGIN) {
        run(&transfer, 100);
    }
    backend_barrier(transfer.window);
    const double start = measure_now() + margin;
    const double stop = start + task->seconds;
    if (backend_rank() == ORIGIN) {
        compute_until(start);
        sample_latencies(task, &transfer, run, stop, stop + 2 * margin);
    } else {
        compute_until(stop + 3 * margin);
    }
    transfer_close(task, &transfer, run);
}

static void put_computing(const struct task *task) {
    time_computing(task, PUT, blocking_puts);
}

static void get_computing(const struct task *task) {
    time_computing(task, GET, blocking_gets);
}

/* ---- Starting ---- */

/* Meaningful as a job's first workload. Every process reports, and the slowest one counts. */
static void first_copy(const struct task *task) {
    const size_t words = task->bytes / sizeof(long);
    long *const local = harness_allocate(task->bytes);
    pattern_fill(local, words);
    const struct window window =
        backend_allocate(task->bytes, (backend_rank() + 1) % backend_size());
    backend_put(window, local, words);
    const double finished = measure_now();

    backend_barrier(window);
    harness_verify(task, pattern_holds(window.mine, words));
    const char *const launched = getenv("BENCH_LAUNCHED_AT");
    if (launched) {
        harness_report_time(task, "launch", finished - strtod(launched, NULL));
    }
    harness_report_time(task, "main", finished - task->began);
    harness_report_route(task, backend_route(window));
    backend_barrier(window);
    backend_release(window);
    free(local);
}

const struct workload common_workloads[] = {
    {"put-words", put_words},
    {"get-words", get_words},
    {"put-fence", put_fence},
    {"put", put},
    {"get", get},
    {"put-computing", put_computing},
    {"get-computing", get_computing},
    {"first-copy", first_copy},
    {0},
};
