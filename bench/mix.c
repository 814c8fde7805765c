/* Unordered puts and gets of 4 to 64 bytes, and adds of 4 and 8, on three arrays of BYTES each.
 *
 * Kind, size, array and place are all random. Each operation has a slot to itself, so every
 * library defines the outcome and it can be checked. */
#include "backend.h"
#include "harness.h"
#include "measure.h"
#include "pattern.h"

#include <stdlib.h>
#include <string.h>

#define ARRAYS 3
#define SLOT_WORDS 8

enum kind {
    PUT,
    GET,
    ADD,
    KINDS
};

struct step {
    /* In words: into the array, and into the origin's own data. */
    uint32_t index;
    uint32_t local;
    int addend32;
    uint8_t kind;
    uint8_t array;
    uint8_t bytes;
};

struct mix {
    struct window arrays[ARRAYS];
    size_t words;
    struct step *steps;
    long *local;
    size_t local_words;
};

static void run_steps(void *context, size_t first, size_t count) {
    const struct mix mix = *(struct mix *)context;
    for (const struct step *step = mix.steps + first; step < mix.steps + first + count; step++) {
        const struct window array = mix.arrays[step->array];
        long *const local = mix.local + step->local;
        if (step->kind == PUT) {
            backend_unordered_put(array, step->index, local, step->bytes);
        } else if (step->kind == GET) {
            backend_unordered_get(array, local, step->index, step->bytes);
        } else if (step->bytes == sizeof(long)) {
            backend_unordered_add(array, step->index, local);
        } else {
            backend_unordered_add32(array, step->index, &step->addend32);
        }
    }
    for (int array = 0; array < ARRAYS; array++) {
        backend_complete(mix.arrays[array]);
    }
}

static void plan_steps(struct mix *mix, size_t length) {
    mix->steps = harness_allocate(length * sizeof *mix->steps);
    for (size_t at = 0; at < length; at++) {
        const uint64_t bits = pattern_random(at);
        const uint8_t kind = (uint8_t)(bits % KINDS);
        const uint64_t sizes = kind == ADD ? 2 : SLOT_WORDS * sizeof(long) / 4;
        mix->steps[at] = (struct step){
            .index = (uint32_t)(pattern_shuffle(at, length) * SLOT_WORDS),
            .local = (uint32_t)mix->local_words,
            .addend32 = (int)(bits >> 56) + 1,
            .kind = kind,
            .array = (uint8_t)((bits >> 16) % ARRAYS),
            .bytes = (uint8_t)(4 * ((bits >> 32) % sizes + 1)),
        };
        mix->local_words += (mix->steps[at].bytes + sizeof(long) - 1) / sizeof(long);
    }
    mix->local = harness_allocate(mix->local_words * sizeof(long));
}

/* Differs from array to array, so that a step on the wrong one shows. */
static void fill(long *words, size_t count, int array) {
    for (size_t index = 0; index < count; index++) {
        words[index] = pattern_word(index) ^ (array + 1);
    }
}

static void reset(const struct mix *mix) {
    pattern_fill(mix->local, mix->local_words);
    for (int array = 0; array < ARRAYS; array++) {
        backend_barrier(mix->arrays[array]);
        if (backend_rank() == TARGET) {
            fill(mix->arrays[array].mine, mix->words, array);
        }
        backend_barrier(mix->arrays[array]);
    }
}

static void model_step(const struct step *step, long *word, long *local) {
    if (step->kind == PUT) {
        memcpy(word, local, step->bytes);
    } else if (step->kind == GET) {
        memcpy(local, word, step->bytes);
    } else if (step->bytes == sizeof(long)) {
        *word = (long)((unsigned long)*word + (unsigned long)*local);
    } else {
        unsigned half = 0;
        memcpy(&half, word, sizeof half);
        half += (unsigned)step->addend32;
        memcpy(word, &half, sizeof half);
    }
}

/* Both ends replay the steps in private memory, and compare their own side with that. */
static void verify(const struct task *task, struct mix *mix, size_t count) {
    long *const model = harness_allocate(task->bytes);
    long *const local = harness_allocate(mix->local_words * sizeof(long));
    pattern_fill(local, mix->local_words);
    reset(mix);
    if (backend_rank() == ORIGIN) {
        run_steps(mix, 0, count);
    }
    for (int array = 0; array < ARRAYS; array++) {
        fill(model, mix->words, array);
        for (const struct step *step = mix->steps; step < mix->steps + count; step++) {
            if (step->array == array) {
                model_step(step, model + step->index, local + step->local);
            }
        }
        backend_barrier(mix->arrays[array]);
        if (backend_rank() == TARGET) {
            harness_verify(task, memcmp(mix->arrays[array].mine, model, task->bytes) == 0);
        }
    }
    if (backend_rank() == ORIGIN) {
        harness_verify(task, memcmp(mix->local, local, mix->local_words * sizeof(long)) == 0);
    }
    free(local);
    free(model);
}

static void random_mix(const struct task *task) {
    struct mix mix = {.words = task->bytes / sizeof(long)};
    if (mix.words < SLOT_WORDS || mix.words > UINT32_MAX) {
        harness_fail(task->key, "the size must be from 64 B to 16 GiB");
    }
    struct stream stream = {.run = run_steps, .length = mix.words / SLOT_WORDS};
    for (int array = 0; array < ARRAYS; array++) {
        mix.arrays[array] = backend_allocate(task->bytes, TARGET);
    }
    plan_steps(&mix, stream.length);
    reset(&mix);
    if (backend_rank() == ORIGIN) {
        measure_stream(&stream, &mix, task->seconds);
        harness_report_time(task, "copy", stream.seconds);
        harness_report_route(task, backend_route(mix.arrays[0]));
    }
    backend_barrier(mix.arrays[0]);
    verify(task, &mix, (size_t)backend_share((long)stream.count));
    for (int array = 0; array < ARRAYS; array++) {
        backend_release(mix.arrays[array]);
    }
    free(mix.steps);
    free(mix.local);
}

const struct workload mix_workloads[] = {
    {"random-mix", random_mix},
    {0},
};
