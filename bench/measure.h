/* The clock, and the one way in which loops are timed. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stddef.h>

/* Seconds on a clock that all processes of a machine share. */
double measure_now(void);

struct loop {
    void (*run)(void *context, size_t repeats);
    /* The result: the median time of one repeat. */
    double seconds;
};

#define MEASURE_MAX_LOOPS 2

/* Warms each loop up, then times them in alternating slices, for about `seconds` each, so that a
 * change in the machine's load falls on all alike. */
void measure_loops(struct loop loops[], size_t count, void *context, double seconds);

/* Sorts the values, and returns the one that `fraction` of them do not exceed. */
double measure_quantile(double values[], size_t count, double fraction);

#endif
