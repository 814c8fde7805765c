#include "table.h"

#include "backend.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>

struct trial {
    struct table table;
    table_pass_t pass;
    long passes;
};

static size_t chosen_index(int rank, size_t at, size_t total_words) {
    return pattern_random((size_t)rank * TABLE_ACCESSES + at) % total_words;
}

static struct trial trial_open(const struct task *task, table_pass_t pass, long *mine,
                               void *state) {
    const size_t words = task->bytes / sizeof(long);
    const size_t total_words = words * (size_t)backend_size();
    const int here = backend_rank();
    const struct table table = {
        .mine = mine,
        .shift = __builtin_ctzl(words),
        .mask = words - 1,
        .indices = harness_allocate(TABLE_ACCESSES * sizeof(size_t)),
        .results = harness_allocate(TABLE_ACCESSES * sizeof(long)),
        .state = state,
    };
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        table.indices[at] = chosen_index(here, at, total_words);
    }
    return (struct trial){.table = table, .pass = pass};
}

static void trial_close(struct trial *trial) {
    free(trial->table.indices);
    free(trial->table.results);
}

static void run_passes(void *context, size_t repeats) {
    struct trial *const trial = context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        trial->pass(&trial->table);
        trial->passes++;
    }
}

/* A one-sided solution could otherwise reach a share that its owner is still filling. */
static double time_access(const struct task *task, struct trial *trial) {
    backend_share(0);
    return measure_together(run_passes, trial, task->seconds) / (double)TABLE_ACCESSES;
}

double table_time_gather(const struct task *task, table_pass_t pass, long *mine, void *state) {
    struct trial trial = trial_open(task, pass, mine, state);
    const struct table *const table = &trial.table;
    const size_t first = (size_t)backend_rank() << table->shift;
    for (size_t place = 0; place <= table->mask; place++) {
        mine[place] = pattern_word(first + place);
    }
    const double seconds = time_access(task, &trial);
    pattern_clear(table->results, TABLE_ACCESSES);
    pass(table);
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        harness_verify(task, table->results[at] == pattern_word(table->indices[at]));
    }
    trial_close(&trial);
    return seconds;
}

/* Takes back what every pass of every process should have added, which must leave zeros. */
double table_time_histogram(const struct task *task, table_pass_t pass, long *mine, void *state) {
    struct trial trial = trial_open(task, pass, mine, state);
    const struct table *const table = &trial.table;
    pattern_clear(mine, table->mask + 1);
    const double seconds = time_access(task, &trial);
    const size_t here = (size_t)backend_rank();
    const int size = backend_size();
    for (int rank = 0; rank < size; rank++) {
        for (size_t at = 0; at < TABLE_ACCESSES; at++) {
            const size_t index = chosen_index(rank, at, (size_t)size << table->shift);
            if (index >> table->shift == here) {
                mine[index & table->mask] -= trial.passes;
            }
        }
    }
    for (size_t place = 0; place <= table->mask; place++) {
        harness_verify(task, mine[place] == 0);
    }
    trial_close(&trial);
    return seconds;
}
