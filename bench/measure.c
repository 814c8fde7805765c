#include "measure.h"

#include <assert.h>
#include <stdlib.h>
#include <time.h>

/* Slices are long, so that a library's periodic stalls count instead of being left out as noise. */
#define SLICES 15
#define MIN_SLICES 3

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
