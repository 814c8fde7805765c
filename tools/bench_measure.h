/* Times and verifies one line of comm-bench's output. */
#ifndef TOOLS_BENCH_MEASURE_H
#define TOOLS_BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>

struct point {
    /* Each of the three holds measure_span(bytes). `scratch` is plain host memory. */
    unsigned char *dst;
    unsigned char *src;
    unsigned char *scratch;
    size_t bytes;
    double seconds;
};

struct timing {
    double latency_seconds;
    double copies_per_second;
};

/* Seconds on a steady clock. */
double measure_now(void);

/* The room that copies of this size need, those in flight together lying side by side. */
size_t measure_span(size_t bytes);

/* A failure, or a wrong byte, has been reported. */
bool measure_point(const struct point *point, struct timing *timing);

#endif
