#include "measure.h"

#include "backend.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

/* Slices are long, so that a library's periodic stalls count instead of being left out as noise. */
#define SLICES 15
#define MIN_SLICES 3
#define SHORTEST_STRETCH ((size_t)64)

double measure_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double measure_quantile(double values[], size_t count, double fraction) {
    qsort(values, count, sizeof values[0], compare);
    return values[(size_t)(fraction * (double)(count - 1) + 0.5)];
}

/* The mean time of a repeat over one slice. Growing batches keep the clock's cost out of it. */
static double time_slice(const struct loop *loop, void *context, double seconds) {
    const double start = measure_now();
    double elapsed = 0;
    size_t done = 0;
    do {
        const size_t batch = done / 4 + 1;
        loop->run(context, batch);
        done += batch;
        elapsed = measure_now() - start;
    } while (elapsed < seconds);
    return elapsed / (double)done;
}

void measure_loops(struct loop loops[], size_t count, void *context, double seconds) {
    assert(count <= MEASURE_MAX_LOOPS);
    for (size_t index = 0; index < count; index++) {
        time_slice(&loops[index], context, seconds / SLICES);
    }
    double samples[MEASURE_MAX_LOOPS][SLICES];
    const double deadline = measure_now() + seconds * (double)count;
    size_t slices = 0;
    for (; slices < SLICES && (slices < MIN_SLICES || measure_now() < deadline); slices++) {
        for (size_t index = 0; index < count; index++) {
            samples[index][slices] = time_slice(&loops[index], context, seconds / SLICES);
        }
    }
    for (size_t index = 0; index < count; index++) {
        loops[index].seconds = measure_quantile(samples[index], slices, 0.5);
    }
}

static double time_repeats(void (*run)(void *, size_t), void *context, size_t repeats) {
    const double start = measure_now();
    run(context, repeats);
    return measure_now() - start;
}

double measure_together(void (*run)(void *context, size_t repeats), void *context, double seconds) {
    run(context, 1);
    size_t repeats = 1;
    while (backend_share(time_repeats(run, context, repeats) < seconds / SLICES)) {
        repeats *= 2;
    }
    double samples[SLICES];
    const double deadline = measure_now() + seconds;
    size_t slices = 0;
    do {
        samples[slices++] = time_repeats(run, context, repeats) / (double)repeats;
    } while (slices < SLICES && backend_share(slices < MIN_SLICES || measure_now() < deadline));
    return measure_quantile(samples, slices, 0.5);
}

struct stretches {
    const struct stream *stream;
    void *context;
    size_t count;
    size_t first;
};

/* Moves on through the list, or short stretches would find all their words in the CPU's cache. */
static void run_stretches(void *context, size_t repeats) {
    struct stretches *const stretches = context;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        if (stretches->first + stretches->count > stretches->stream->length) {
            stretches->first = 0;
        }
        stretches->stream->run(stretches->context, stretches->first, stretches->count);
        stretches->first += stretches->count;
    }
}

void measure_stream(struct stream *stream, void *context, double seconds) {
    struct stretches stretches = {.stream = stream, .context = context};
    struct loop loop = {.run = run_stretches};
    double best = HUGE_VAL;
    stretches.count = stream->length < SHORTEST_STRETCH ? stream->length : SHORTEST_STRETCH;
    /* The first call may have to connect. */
    run_stretches(&stretches, 1);
    for (bool affordable = true; affordable && stretches.count <= stream->length;
         stretches.count *= 4) {
        measure_loops(&loop, 1, &stretches, seconds / 4);
        if (loop.seconds / (double)stretches.count < best) {
            best = loop.seconds / (double)stretches.count;
            stream->count = stretches.count;
        }
        affordable = loop.seconds < seconds / 8;
    }
    /* Timed afresh, since the best of several trials is likely to be a lucky one. */
    stretches.count = stream->count;
    measure_loops(&loop, 1, &stretches, seconds);
    stream->seconds = loop.seconds / (double)stream->count;
}
