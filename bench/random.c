/* Unordered operations of one kind, on random words of a table of BYTES.
 *
 * No word comes twice in the list, so every library defines the outcome and it can be checked. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>

#define MAX_OPERATIONS ((size_t)1 << 20)

struct list {
    struct window window;
    size_t *indices;
    long *operands;
    long *expected;
    long *results;
};

struct kind {
    void (*run)(void *context, size_t first, size_t count);
    /* What an operation leaves in a word that held `before`. */
    long (*outcome)(long before, long operand, long expected);
    bool fetches;
};

static void run_puts(void *context, size_t first, size_t count) {
    const struct list list = *(struct list *)context;
    for (size_t at = first; at < first + count; at++) {
        backend_unordered_put(list.window, list.indices[at], &list.operands[at], sizeof(long));
    }
    backend_complete(list.window);
}

static void run_gets(void *context, size_t first, size_t count) {
    const struct list list = *(struct list *)context;
    for (size_t at = first; at < first + count; at++) {
        backend_unordered_get(list.window, &list.results[at], list.indices[at], sizeof(long));
    }
    backend_complete(list.window);
}

static void run_adds(void *context, size_t first, size_t count) {
    const struct list list = *(struct list *)context;
    for (size_t at = first; at < first + count; at++) {
        backend_unordered_add(list.window, list.indices[at], &list.operands[at]);
    }
    backend_complete(list.window);
}

static void run_compare_exchanges(void *context, size_t first, size_t count) {
    const struct list list = *(struct list *)context;
    for (size_t at = first; at < first + count; at++) {
        backend_unordered_compare_exchange(list.window, list.indices[at], &list.expected[at],
                                           &list.operands[at], &list.results[at]);
    }
    backend_complete(list.window);
}

static long after_put(long before, long operand, long expected) {
    (void)before;
    (void)expected;
    return operand;
}

static long after_get(long before, long operand, long expected) {
    (void)operand;
    (void)expected;
    return before;
}

static long after_add(long before, long operand, long expected) {
    (void)expected;
    return (long)((unsigned long)before + (unsigned long)operand);
}

static long after_compare_exchange(long before, long operand, long expected) {
    return before == expected ? operand : before;
}

static struct list list_open(size_t words, size_t length) {
    const struct list list = {
        .window = backend_allocate(words * sizeof(long), TARGET),
        .indices = harness_allocate(length * sizeof(size_t)),
        .operands = harness_allocate(length * sizeof(long)),
        .expected = harness_allocate(length * sizeof(long)),
        .results = harness_allocate(length * sizeof(long)),
    };
    for (size_t at = 0; at < length; at++) {
        list.indices[at] = pattern_shuffle(at, words);
        list.operands[at] = (long)(pattern_random(at) % 1000 + 1);
        /* Every other comparison fails on a fresh table. */
        list.expected[at] = pattern_word(list.indices[at]) ^ (long)(at % 2);
        list.results[at] = 0;
    }
    return list;
}

static void list_close(struct list list) {
    backend_barrier(list.window);
    backend_release(list.window);
    free(list.indices);
    free(list.operands);
    free(list.expected);
    free(list.results);
}

static void reset_table(const struct list *list, size_t words) {
    backend_barrier(list->window);
    if (backend_rank() == TARGET) {
        pattern_fill(list->window.mine, words);
    }
    backend_barrier(list->window);
}

static void verify(const struct task *task, struct kind kind, struct list *list, size_t count) {
    const size_t words = task->bytes / sizeof(long);
    reset_table(list, words);
    if (backend_rank() == ORIGIN) {
        pattern_clear(list->results, count);
        kind.run(list, 0, count);
        for (size_t at = 0; kind.fetches && at < count; at++) {
            harness_verify(task, list->results[at] == pattern_word(list->indices[at]));
        }
    }
    backend_barrier(list->window);
    if (backend_rank() == TARGET) {
        for (size_t at = 0; at < count; at++) {
            long *const word = &list->window.mine[list->indices[at]];
            const long before = pattern_word(list->indices[at]);
            harness_verify(task,
                           *word == kind.outcome(before, list->operands[at], list->expected[at]));
            *word = before;
        }
        harness_verify(task, pattern_holds(list->window.mine, words));
    }
}

static void time_kind(const struct task *task, struct kind kind) {
    const size_t words = task->bytes / sizeof(long);
    struct stream stream = {
        .run = kind.run,
        .length = words < MAX_OPERATIONS ? words : MAX_OPERATIONS,
    };
    struct list list = list_open(words, stream.length);
    reset_table(&list, words);
    if (backend_rank() == ORIGIN) {
        measure_stream(&stream, &list, task->seconds);
        harness_report_time(task, "copy", stream.seconds);
        harness_report_route(task, backend_route(list.window));
    }
    backend_barrier(list.window);
    verify(task, kind, &list, (size_t)backend_share((long)stream.count));
    list_close(list);
}

static void random_put(const struct task *task) {
    time_kind(task, (struct kind){run_puts, after_put, false});
}

static void random_get(const struct task *task) {
    time_kind(task, (struct kind){run_gets, after_get, true});
}

static void random_add(const struct task *task) {
    time_kind(task, (struct kind){run_adds, after_add, false});
}

static void random_compare_exchange(const struct task *task) {
    time_kind(task, (struct kind){run_compare_exchanges, after_compare_exchange, true});
}

const struct workload random_workloads[] = {
    {"random-put", random_put},
    {"random-get", random_get},
    {"random-add", random_add},
    {"random-compare-exchange", random_compare_exchange},
    {0},
};
