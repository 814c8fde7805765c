/* Test data that every locale can compute alike. */
#ifndef TESTS_SUPPORT_PATTERN_H
#define TESTS_SUPPORT_PATTERN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EXPECT_BYTES(actual, expected, bytes)                                                      \
    pattern_expect_bytes((actual), (expected), (bytes), __FILE__, __LINE__)
#define EXPECT_PATTERN(actual, bytes, seed)                                                        \
    pattern_expect((actual), (bytes), (seed), __FILE__, __LINE__)
#define EXPECT_ZEROS(actual, bytes) pattern_expect_zeros((actual), (bytes), __FILE__, __LINE__)

/* The next number of a sequence that depends on nothing but `*state`. */
uint64_t pattern_random(uint64_t *state);
size_t pattern_random_below(uint64_t *state, size_t limit);

/* A shorter pattern is the start of a longer one with the same seed. */
void pattern_fill(void *dst, size_t bytes, uint64_t seed);

/* A filled buffer from malloc. */
unsigned char *pattern_new(size_t bytes, uint64_t seed);

void pattern_expect(const void *actual, size_t bytes, uint64_t seed, const char *file, int line);
void pattern_expect_zeros(const void *actual, size_t bytes, const char *file, int line);
void pattern_expect_bytes(const void *actual, const void *expected, size_t bytes, const char *file,
                          int line);

#ifdef __cplusplus
}
#endif

#endif
