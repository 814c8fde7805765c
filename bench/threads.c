/* Several threads of one locale put at once, each to its own BYTES of the target's window.
 *
 * A workload is named threads-COUNT-KIND. It reports the time of one operation with all threads at
 * work as "copy", and with the first alone as "one-thread". */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "threads-"
#define MAX_THREADS 4
/* Few and long, so that waking the threads is a small part of each. */
#define SLICES 5
/* Enough word operations to hide a look at the clock. */
#define STRETCH_WORDS ((size_t)8192)

/* A thread's words: src[at] belongs at indices[at] of the window. */
struct share {
    struct window window;
    size_t words;
    size_t *indices;
    long *src;
};

struct kind {
    void (*put)(struct share share, size_t first, size_t count);
    /* The share lies all over the window, and is not one block of it. */
    bool scattered;
    /* One operation moves the whole share. */
    bool bulk;
};

struct sender {
    struct crew *crew;
    pthread_t thread;
    struct share share;
    size_t operations;
};

/* Its first sender is the main thread, which changes the orders only while the others wait. */
struct crew {
    struct kind kind;
    size_t size;
    struct sender senders[MAX_THREADS];
    pthread_barrier_t barrier;
    /* The orders: how many send, and until when. With no deadline each sends its share once, and
     * with nobody active the threads end. */
    size_t active;
    double deadline;
};

static void put_unordered(struct share share, size_t first, size_t count) {
    for (size_t at = first; at < first + count; at++) {
        backend_unordered_put(share.window, share.indices[at], &share.src[at], sizeof(long));
    }
}

static void put_words(struct share share, size_t first, size_t count) {
    const size_t start = share.indices[0];
    for (size_t at = first; at < first + count; at++) {
        backend_put_word(share.window, start + at, &share.src[at]);
    }
}

static void put_block(struct share share, size_t first, size_t count) {
    share.window.remote += share.indices[first];
    backend_put(share.window, &share.src[first], count);
}

static void send_share(struct sender *sender) {
    const struct kind kind = sender->crew->kind;
    const double deadline = sender->crew->deadline;
    const struct share share = sender->share;
    const size_t stretch = kind.bulk || share.words < STRETCH_WORDS ? share.words : STRETCH_WORDS;
    size_t sent = 0;
    do {
        kind.put(share, sent % share.words, stretch);
        sent += stretch;
    } while (deadline > 0 ? measure_now() < deadline : sent < share.words);
    backend_complete(share.window);
    sender->operations = kind.bulk ? sent / share.words : sent;
}

static void *follow_orders(void *context) {
    struct sender *const sender = context;
    struct crew *const crew = sender->crew;
    for (pthread_barrier_wait(&crew->barrier); crew->active > 0;
         pthread_barrier_wait(&crew->barrier)) {
        if (sender < crew->senders + crew->active) {
            send_share(sender);
        }
        pthread_barrier_wait(&crew->barrier);
    }
    return NULL;
}

/* Returns the operations that the active threads have completed together. */
static size_t crew_send(struct crew *crew, size_t active, double deadline) {
    crew->active = active;
    crew->deadline = deadline;
    pthread_barrier_wait(&crew->barrier);
    send_share(&crew->senders[0]);
    pthread_barrier_wait(&crew->barrier);
    size_t operations = 0;
    for (size_t index = 0; index < active; index++) {
        operations += crew->senders[index].operations;
    }
    return operations;
}

static struct share share_open(const struct crew *crew, size_t index, struct window window,
                               size_t words) {
    const struct share share = {
        .window = window,
        .words = words,
        .indices = harness_allocate(words * sizeof(size_t)),
        .src = harness_allocate(words * sizeof(long)),
    };
    for (size_t at = 0; at < words; at++) {
        const size_t word = index * words + at;
        share.indices[at] = crew->kind.scattered ? pattern_shuffle(word, crew->size * words) : word;
        share.src[at] = pattern_word(share.indices[at]);
    }
    return share;
}

static void crew_start(struct crew *crew, struct window window, size_t words) {
    int error = pthread_barrier_init(&crew->barrier, NULL, (unsigned)crew->size);
    for (size_t index = 0; error == 0 && index < crew->size; index++) {
        struct sender *const sender = &crew->senders[index];
        *sender = (struct sender){.crew = crew, .share = share_open(crew, index, window, words)};
        error = index > 0 ? pthread_create(&sender->thread, NULL, follow_orders, sender) : 0;
    }
    if (error != 0) {
        harness_fail("starting threads", strerror(error));
    }
}

static void crew_stop(struct crew *crew) {
    crew->active = 0;
    pthread_barrier_wait(&crew->barrier);
    for (size_t index = 0; index < crew->size; index++) {
        if (index > 0) {
            pthread_join(crew->senders[index].thread, NULL);
        }
        free(crew->senders[index].share.indices);
        free(crew->senders[index].share.src);
    }
    pthread_barrier_destroy(&crew->barrier);
}

/* From before the first thread starts until the last has completed. */
static double time_slice(struct crew *crew, size_t active, double seconds) {
    const double start = measure_now();
    const size_t operations = crew_send(crew, active, start + seconds);
    return (measure_now() - start) / (double)operations;
}

static void time_crew(const struct task *task, struct crew *crew) {
    double together[SLICES];
    double alone[SLICES];
    /* Connects, and touches every page. */
    crew_send(crew, crew->size, 0);
    for (size_t slice = 0; slice < SLICES; slice++) {
        together[slice] = time_slice(crew, crew->size, task->seconds / SLICES);
        alone[slice] = time_slice(crew, 1, task->seconds / SLICES);
    }
    harness_report_time(task, "copy", measure_quantile(together, SLICES, 0.5));
    harness_report_time(task, "one-thread", measure_quantile(alone, SLICES, 0.5));
}

static void time_kind(const struct task *task, struct kind kind) {
    struct crew crew = {.kind = kind, .size = strtoul(task->key + strlen(PREFIX), NULL, 10)};
    const size_t words = task->bytes / sizeof(long);
    const struct window window = backend_allocate(crew.size * task->bytes, TARGET);
    const int rank = backend_rank();
    if (rank == ORIGIN) {
        crew_start(&crew, window, words);
        time_crew(task, &crew);
        harness_report_route(task, backend_route(window));
    }
    backend_barrier(window);
    if (rank == TARGET) {
        pattern_clear(window.mine, crew.size * words);
    }
    backend_barrier(window);
    if (rank == ORIGIN) {
        crew_send(&crew, crew.size, 0);
        crew_stop(&crew);
    }
    backend_barrier(window);
    harness_verify(task, rank != TARGET || pattern_holds(window.mine, crew.size * words));
    backend_release(window);
}

static void unordered(const struct task *task) {
    time_kind(task, (struct kind){.put = put_unordered, .scattered = true});
}

static void blocking_words(const struct task *task) {
    time_kind(task, (struct kind){.put = put_words});
}

static void blocks(const struct task *task) {
    time_kind(task, (struct kind){.put = put_block, .bulk = true});
}

/* The counts are powers of two, for pattern_shuffle, up to MAX_THREADS. */
const struct workload thread_workloads[] = {
    {PREFIX "2-unordered", unordered},
    {PREFIX "4-unordered", unordered},
    {PREFIX "2-words", blocking_words},
    {PREFIX "4-words", blocking_words},
    {PREFIX "2-put", blocks},
    {PREFIX "4-put", blocks},
    {0},
};
