/* A plain OpenSHMEM program, linked once to this library and once to OSHMEM.
 *
 * Each workload runs on the symmetric heap, and as static-NAME on a static array. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <string.h>

#define STATIC_WORDS ((size_t)8 << 20)
#define MAX_OPERATIONS ((size_t)1 << 20)
/* Not a power of two, at which a whole column would compete for a few sets of the CPU's cache. */
#define MATRIX_WIDTH 1000

static _Alignas(PAGE_BYTES) long static_words[STATIC_WORDS];

/* Operation i pairs local[i * stride] with the symmetric word of the same index, or indices[i]. */
struct work {
    long *symmetric;
    long *local;
    size_t *indices;
    size_t count;
    size_t stride;
    long turn;
    /* Not zero once a fetched value was wrong. */
    long wrong;
};

enum direction {
    PUTS,
    GETS
};

static bool is_static(const struct task *task) {
    return strncmp(task->key, "static-", strlen("static-")) == 0;
}

static struct work work_open(const struct task *task, size_t words) {
    if (is_static(task) && words > STATIC_WORDS) {
        harness_fail(task->key, "does not fit the static array");
    }
    const struct work work = {
        .symmetric =
            is_static(task) ? static_words : backend_allocate(words * sizeof(long), TARGET).mine,
        .local = harness_allocate(words * sizeof(long)),
        .count = words,
        .stride = 1,
    };
    pattern_clear(work.symmetric, words);
    pattern_clear(work.local, words);
    shmem_barrier_all();
    return work;
}

static void work_close(const struct task *task, struct work work, double seconds) {
    harness_verify(task, work.wrong == 0);
    if (shmem_my_pe() == ORIGIN) {
        harness_report_time(task, "copy", seconds);
    }
    shmem_barrier_all();
    if (!is_static(task)) {
        shmem_free(work.symmetric);
    }
    free(work.local);
    free(work.indices);
}

static size_t index_of(const struct work *work, size_t operation) {
    return work->indices ? work->indices[operation] : operation * work->stride;
}

/* Gives the end that is read a pattern, and clears the other. */
static void prepare(const struct work *work, enum direction direction) {
    shmem_barrier_all();
    for (size_t i = 0; i < work->count; i++) {
        work->local[i * work->stride] = direction == PUTS ? pattern_word(i) : 0;
        work->symmetric[index_of(work, i)] = direction == GETS ? pattern_word(i) : 0;
    }
    shmem_barrier_all();
}

static void verify(struct work *work, enum direction direction) {
    shmem_barrier_all();
    for (size_t i = 0; i < work->count && shmem_my_pe() == (direction == PUTS ? TARGET : ORIGIN);
         i++) {
        work->wrong |= pattern_word(i) ^ (direction == PUTS ? work->symmetric[index_of(work, i)]
                                                            : work->local[i * work->stride]);
    }
}

/* ---- Words in a row, strides and blocks ---- */

/* Defines a loop that repeats its statements, which use `work`. */
#define LOOP(name, ...)                                                                            \
    static void name(void *context, size_t repeats) {                                              \
        const struct work work = *(struct work *)context;                                          \
        for (size_t repeat = 0; repeat < repeats; repeat++) {                                      \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* clang-format off */
LOOP(run_p,
     for (size_t i = 0; i < work.count; i++) {
         shmem_long_p(work.symmetric + i, work.local[i], TARGET);
     }
     shmem_quiet();)
LOOP(run_g,
     for (size_t i = 0; i < work.count; i++) {
         work.local[i] = shmem_long_g(work.symmetric + i, TARGET);
     })
LOOP(run_iput,
     const ptrdiff_t stride = (ptrdiff_t)work.stride;
     shmem_long_iput(work.symmetric, work.local, stride, stride, work.count, TARGET);
     shmem_quiet();)
LOOP(run_iget,
     const ptrdiff_t stride = (ptrdiff_t)work.stride;
     shmem_long_iget(work.local, work.symmetric, stride, stride, work.count, TARGET);)
LOOP(run_put,
     shmem_long_put(work.symmetric, work.local, work.count, TARGET);
     shmem_quiet();)
LOOP(run_get,
     shmem_long_get(work.local, work.symmetric, work.count, TARGET);)
/* clang-format on */

struct copying {
    void (*run)(void *context, size_t repeats);
    enum direction direction;
    size_t stride;
    bool per_word;
};

static void time_copying(const struct task *task, struct copying copying) {
    const size_t count = task->bytes / sizeof(long);
    struct work work = work_open(task, count * copying.stride);
    struct loop loop = {.run = copying.run};
    work.count = count;
    work.stride = copying.stride;
    prepare(&work, copying.direction);
    if (shmem_my_pe() == ORIGIN) {
        measure_loops(&loop, 1, &work, task->seconds);
    }
    verify(&work, copying.direction);
    work_close(task, work, loop.seconds / (double)(copying.per_word ? count : 1));
}

#define COPYING(name, ...)                                                                         \
    static void name(const struct task *task) {                                                    \
        time_copying(task, (struct copying){__VA_ARGS__});                                         \
    }

COPYING(p, run_p, PUTS, 1, true)
COPYING(g, run_g, GETS, 1, true)
COPYING(iput, run_iput, PUTS, 2, true)
COPYING(iput_column, run_iput, PUTS, MATRIX_WIDTH, true)
COPYING(iget, run_iget, GETS, 2, true)
COPYING(put, run_put, PUTS, 1, false)
COPYING(get, run_get, GETS, 1, false)

/* ---- Random words, of which none comes twice ---- */

#define STREAM(name, call)                                                                         \
    static void name(void *context, size_t first, size_t count) {                                  \
        const struct work work = *(struct work *)context;                                          \
        for (size_t i = first; i < first + count; i++) {                                           \
            long *const word = work.symmetric + work.indices[i];                                   \
            call;                                                                                  \
        }                                                                                          \
        shmem_quiet();                                                                             \
    }

STREAM(stream_p, shmem_long_p(word, work.local[i], TARGET))
STREAM(stream_add, shmem_long_atomic_add(word, work.local[i], TARGET))
STREAM(stream_get, shmem_long_get_nbi(work.local + i, word, 1, TARGET))

static void time_stream(const struct task *task, struct stream stream, enum direction direction) {
    const size_t words = task->bytes / sizeof(long);
    struct work work = work_open(task, words);
    work.count = stream.length = words < MAX_OPERATIONS ? words : MAX_OPERATIONS;
    work.indices = harness_allocate(work.count * sizeof(size_t));
    for (size_t i = 0; i < work.count; i++) {
        work.indices[i] = pattern_shuffle(i, words);
    }
    prepare(&work, direction);
    if (shmem_my_pe() == ORIGIN) {
        measure_stream(&stream, &work, task->seconds);
    }
    work.count = (size_t)backend_share((long)stream.count);
    prepare(&work, direction);
    if (shmem_my_pe() == ORIGIN) {
        stream.run(&work, 0, work.count);
    }
    verify(&work, direction);
    work_close(task, work, stream.seconds);
}

static void random_p(const struct task *task) {
    time_stream(task, (struct stream){.run = stream_p}, PUTS);
}

static void random_add(const struct task *task) {
    time_stream(task, (struct stream){.run = stream_add}, PUTS);
}

static void random_get(const struct task *task) {
    time_stream(task, (struct stream){.run = stream_get}, GETS);
}

/* ---- Latency ---- */

static void run_fetch_add(void *context, size_t repeats) {
    struct work work = *(struct work *)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        work.wrong |= shmem_long_atomic_fetch_add(work.symmetric, 1, TARGET) ^ work.turn++;
    }
    *(struct work *)context = work;
}

static void fetch_add(const struct task *task) {
    struct work work = work_open(task, 1);
    struct loop loop = {.run = run_fetch_add};
    if (shmem_my_pe() == ORIGIN) {
        measure_loops(&loop, 1, &work, task->seconds);
    }
    work_close(task, work, loop.seconds);
}

enum game {
    WAITING,
    /* A word of data, a fence, and then the flag. */
    FENCING,
    /* The receiver makes no call, so this needs a library that makes progress by itself. */
    SPINNING
};

BACKEND_INLINE void hit(const struct work *work, enum game game, int peer) {
    if (game == FENCING) {
        shmem_long_p(work->symmetric + 1, -work->turn, peer);
        shmem_fence();
    }
    shmem_long_p(work->symmetric, work->turn, peer);
}

BACKEND_INLINE void await(struct work *work, enum game game) {
    if (game == SPINNING) {
        while (__atomic_load_n(work->symmetric, __ATOMIC_ACQUIRE) < work->turn) {
        }
    } else {
        shmem_long_wait_until(work->symmetric, SHMEM_CMP_GE, work->turn);
    }
    work->wrong |= (work->symmetric[0] ^ work->turn) |
                   (game == FENCING ? work->symmetric[1] ^ -work->turn : 0);
}

BACKEND_INLINE void rallies(struct work *work, size_t repeats, enum game game) {
    const int here = shmem_my_pe();
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        work->turn++;
        if (here == ORIGIN) {
            hit(work, game, TARGET);
            await(work, game);
        } else if (here == TARGET) {
            await(work, game);
            hit(work, game, ORIGIN);
        }
    }
}

/* The time is that of one way. */
#define GAME(name, game)                                                                           \
    static void run_##name(void *context, size_t repeats) {                                        \
        rallies(context, repeats, game);                                                           \
    }                                                                                              \
    static void name(const struct task *task) {                                                    \
        struct work work = work_open(task, 2);                                                     \
        const double seconds = measure_together(run_##name, &work, task->seconds);                 \
        work_close(task, work, seconds / 2);                                                       \
    }

GAME(ping_pong, WAITING)
GAME(ping_pong_fence, FENCING)
GAME(ping_pong_spin, SPINNING)

static void run_barriers(void *context, size_t repeats) {
    (void)context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        shmem_barrier_all();
    }
}

static void barrier(const struct task *task) {
    work_close(task, work_open(task, 1), measure_together(run_barriers, NULL, task->seconds));
}

/* clang-format off */
#define BOTH(name, run) {name, run}, {"static-" name, run}
/* clang-format on */

int main(int argc, char *argv[]) {
    static const struct workload workloads[] = {
        BOTH("p", p),
        BOTH("g", g),
        BOTH("random-p", random_p),
        BOTH("random-add", random_add),
        BOTH("random-get", random_get),
        BOTH("iput", iput),
        BOTH("iput-column", iput_column),
        BOTH("iget", iget),
        BOTH("put", put),
        BOTH("get", get),
        BOTH("fetch-add", fetch_add),
        BOTH("ping-pong", ping_pong),
        BOTH("ping-pong-fence", ping_pong_fence),
        BOTH("ping-pong-spin", ping_pong_spin),
        {"barrier", barrier},
        {0},
    };
    return harness_main(argc, argv, (const struct workload *const[]){workloads, NULL}, NULL, 2);
}
