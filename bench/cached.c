/* Copies with COMM_CACHED, timed in turn with the same copies with COMM_UNCACHED. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>

/* Scattered reads are a cache page apart, so that none brings in another's word. */
#define PAGE_WORDS (1024 / sizeof(long))

struct access {
    struct window window;
    long *local;
    size_t words;
    /* How many single words have been visited. */
    size_t visited;
    /* Not zero once a read gave a wrong value. */
    long wrong;
};

typedef void (*run_t)(void *context, size_t repeats);

struct contest {
    run_t cached;
    run_t uncached;
    bool writes;
    /* Whether a repeat of `cached` does the work of one repeat of `uncached` for every word. */
    bool sweeps;
    /* Whether the loops check each value themselves, and must not hit. */
    bool scattered;
};

/* The fence empties the cache, so every sweep pays for fetching all that it reads. */
static void cached_reads(void *context, size_t repeats) {
    const struct access access = *(struct access *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        comm_fence();
        for (size_t index = 0; index < access.words; index++) {
            comm_copy(access.local + index, access.window.remote + index, 1, COMM_CACHED);
        }
    }
}

static void cached_writes(void *context, size_t repeats) {
    const struct access access = *(struct access *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t index = 0; index < access.words; index++) {
            comm_copy(access.window.remote + index, access.local + index, 1, COMM_CACHED);
        }
        comm_fence();
    }
}

static void uncached_reads(void *context, size_t repeats) {
    struct access *const access = context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const size_t index = access->visited++ % access->words;
        comm_copy(access->local + index, access->window.remote + index, 1, COMM_UNCACHED);
    }
}

static void uncached_writes(void *context, size_t repeats) {
    struct access *const access = context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const size_t index = access->visited++ % access->words;
        comm_copy(access->window.remote + index, access->local + index, 1, COMM_UNCACHED);
    }
}

BACKEND_INLINE void scattered_reads(struct access *access, size_t repeats, comm_flags_t flags) {
    const size_t pages = access->words / PAGE_WORDS;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        const size_t visit = access->visited++;
        const size_t index =
            pattern_shuffle(visit % pages, pages) * PAGE_WORDS + pattern_random(visit) % PAGE_WORDS;
        long word = 0;
        comm_copy(&word, access->window.remote + index, 1, flags);
        access->wrong |= word ^ pattern_word(index);
    }
}

static void cached_scattered_reads(void *context, size_t repeats) {
    scattered_reads(context, repeats, COMM_CACHED);
}

static void uncached_scattered_reads(void *context, size_t repeats) {
    scattered_reads(context, repeats, COMM_UNCACHED);
}

/* With the fence, a cached copy promises as much as an uncached one. */
BACKEND_INLINE void bulk_copies(const struct access *access, size_t repeats, bool put,
                                comm_flags_t flags) {
    long *const dst = put ? access->window.remote : access->local;
    const long *const src = put ? access->local : access->window.remote;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        comm_copy(dst, src, access->words, flags);
        comm_fence();
    }
}

static void cached_gets(void *context, size_t repeats) {
    bulk_copies(context, repeats, false, COMM_CACHED);
}

static void uncached_gets(void *context, size_t repeats) {
    bulk_copies(context, repeats, false, COMM_UNCACHED);
}

static void cached_puts(void *context, size_t repeats) {
    bulk_copies(context, repeats, true, COMM_CACHED);
}

static void uncached_puts(void *context, size_t repeats) {
    bulk_copies(context, repeats, true, COMM_UNCACHED);
}

static void time_at_origin(const struct task *task, struct contest contest, struct access *access) {
    struct loop loops[] = {{.run = contest.cached}, {.run = contest.uncached}};
    comm_counters_reset();
    measure_loops(loops, 2, access, task->seconds);
    harness_verify(task, access->wrong == 0);
    if (contest.scattered && comm_counter("cache-hits") > access->visited / 100) {
        harness_fail(task->key, "reads that should miss have hit; the size is too small");
    }
    harness_report_time(task, "copy",
                        loops[0].seconds / (contest.sweeps ? (double)access->words : 1));
    harness_report_time(task, "uncached", loops[1].seconds);
    harness_report_route(task, backend_route(access->window));
}

/* The uncached loop has filled the same destination, so the cached one runs once more alone. */
static void verify(const struct task *task, struct contest contest, struct access *access) {
    const bool receiving = comm_here() == (contest.writes ? TARGET : ORIGIN);
    long *const destination = contest.writes ? access->window.mine : access->local;
    if (receiving) {
        pattern_clear(destination, access->words);
    }
    backend_barrier(access->window);
    if (comm_here() == ORIGIN) {
        contest.cached(access, 1);
    }
    backend_barrier(access->window);
    harness_verify(task, !receiving || pattern_holds(destination, access->words));
}

static void time_contest(const struct task *task, struct contest contest) {
    struct access access = {
        .window = backend_allocate(task->bytes, TARGET),
        .local = harness_allocate(task->bytes),
        .words = task->bytes / sizeof(long),
    };
    if (comm_here() == TARGET) {
        pattern_fill(access.window.mine, access.words);
    } else if (!contest.scattered) {
        pattern_fill(access.local, access.words);
    }
    backend_barrier(access.window);
    if (comm_here() == ORIGIN) {
        time_at_origin(task, contest, &access);
    }
    backend_barrier(access.window);
    if (!contest.scattered) {
        verify(task, contest, &access);
    }
    backend_release(access.window);
    free(access.local);
}

static void reads(const struct task *task) {
    time_contest(task, (struct contest){cached_reads, uncached_reads, .sweeps = true});
}

static void writes(const struct task *task) {
    time_contest(task,
                 (struct contest){cached_writes, uncached_writes, .writes = true, .sweeps = true});
}

static void misses(const struct task *task) {
    if (task->bytes < PAGE_WORDS * sizeof(long)) {
        harness_fail(task->key, "the size must be 1 KiB or more");
    }
    time_contest(task, (struct contest){cached_scattered_reads, uncached_scattered_reads,
                                        .scattered = true});
}

static void bulk_get(const struct task *task) {
    time_contest(task, (struct contest){cached_gets, uncached_gets, .writes = false});
}

static void bulk_put(const struct task *task) {
    time_contest(task, (struct contest){cached_puts, uncached_puts, .writes = true});
}

const struct workload cached_workloads[] = {
    {"cached-reads", reads},  {"cached-writes", writes}, {"cached-misses", misses},
    {"cached-get", bulk_get}, {"cached-put", bulk_put},  {0},
};
