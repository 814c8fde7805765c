/* Data by which a copy proves that it happened. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every word differs from the others and from zero. The macro is for kernels. */
#define PATTERN_WORD(index) ((long)(((index) + 1UL) * 0x9e3779b97f4a7c15UL))
long pattern_word(size_t index);
void pattern_fill(long *words, size_t count);

bool pattern_holds(const long *words, size_t count);

/* Zeroes the words, and so makes every page real. */
void pattern_clear(long *words, size_t count);

/* Random bits that any process can work out again. */
uint64_t pattern_random(uint64_t index);

/* A random-looking permutation of the numbers below `count`, a power of two. */
size_t pattern_shuffle(size_t index, size_t count);

#endif
