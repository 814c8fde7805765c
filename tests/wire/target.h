/* A fuzz target. libFuzzer drives it through fuzzer.c, and `make check` through sweep.c. */
#ifndef TESTS_WIRE_TARGET_H
#define TESTS_WIRE_TARGET_H

#include <stddef.h>
#include <stdint.h>

void target_open(void);
/* Calls `take` with each of a set of sound inputs. */
void target_seeds(void (*take)(const uint8_t *input, size_t bytes));
/* Aborts if the library breaks a promise. */
void target_run(const uint8_t *input, size_t bytes);
void target_close(void);

#endif
