/* The clock, and the ways in which loops are timed. */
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

/* Like measure_loops, for one loop that every process must run equally often. Collective; the
 * result is the time of a repeat as rank 0 saw it. */
double measure_together(void (*run)(void *context, size_t repeats), void *context, double seconds);

/* A list of independent operations, of which any stretch can be issued and then completed. */
struct stream {
    void (*run)(void *context, size_t first, size_t count);
    /* A power of two. */
    size_t length;
    /* The results: the operations per completion that suited the library best, and the time of
     * one of them. */
    size_t count;
    double seconds;
};

/* Some libraries need long stretches to hide a completion, and others slow down with many
 * operations pending, so each gets the length at which it is fastest. */
void measure_stream(struct stream *stream, void *context, double seconds);

/* Sorts the values, and returns the one that `fraction` of them do not exceed. */
double measure_quantile(double values[], size_t count, double fraction);

#endif
