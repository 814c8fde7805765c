/* Data by which a copy proves that it happened. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

/* Every word differs from the others and from zero. */
void pattern_fill(long *words, size_t count);

bool pattern_holds(const long *words, size_t count);

/* Zeroes the words, and so makes every page real. */
void pattern_clear(long *words, size_t count);

#endif
