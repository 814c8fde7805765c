#include "pattern.h"

#include "harness.h"
#include "system.h"

#include <string.h>

/* Patterns are runs taken from random places in a pool, so they are made and compared at the speed
 * of memcpy. The run's length is prime, so that no misplaced piece of a copy can match. */
enum {
    RUN_BYTES = 16381,
    POOL_BYTES = 128 * 1024
};

static unsigned char pool[POOL_BYTES];

/* SplitMix64. */
uint64_t pattern_random(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t value = *state;
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

size_t pattern_random_below(uint64_t *state, size_t limit) {
    return pattern_random(state) % limit;
}

__attribute__((constructor)) static void fill_pool(void) {
    uint64_t state = 0;
    for (size_t i = 0; i < sizeof pool; i++) {
        pool[i] = (unsigned char)pattern_random(&state);
    }
}

static const unsigned char *next_run(uint64_t *state) {
    return pool + pattern_random_below(state, POOL_BYTES - RUN_BYTES);
}

static size_t run_bytes(size_t left) {
    return left < RUN_BYTES ? left : RUN_BYTES;
}

void pattern_fill(void *dst, size_t bytes, uint64_t seed) {
    for (size_t at = 0; at < bytes; at += RUN_BYTES) {
        memcpy((unsigned char *)dst + at, next_run(&seed), run_bytes(bytes - at));
    }
}

unsigned char *pattern_new(size_t bytes, uint64_t seed) {
    unsigned char *buffer = system_allocate(bytes);
    pattern_fill(buffer, bytes, seed);
    return buffer;
}

static void expect_run(const void *whole, size_t at, const unsigned char *expected, size_t bytes,
                       const char *file, int line) {
    const unsigned char *actual = (const unsigned char *)whole + at;
    if (memcmp(actual, expected, bytes) == 0) {
        return;
    }
    size_t first = 0;
    while (first + 1 < bytes && actual[first] == expected[first]) {
        first++;
    }
    harness_fail(file, line, "byte %zu is 0x%02x, not 0x%02x", at + first, actual[first],
                 expected[first]);
}

void pattern_expect(const void *actual, size_t bytes, uint64_t seed, const char *file, int line) {
    for (size_t at = 0; at < bytes; at += RUN_BYTES) {
        expect_run(actual, at, next_run(&seed), run_bytes(bytes - at), file, line);
    }
}

void pattern_expect_zeros(const void *actual, size_t bytes, const char *file, int line) {
    static const unsigned char zeros[RUN_BYTES];
    for (size_t at = 0; at < bytes; at += RUN_BYTES) {
        expect_run(actual, at, zeros, run_bytes(bytes - at), file, line);
    }
}

void pattern_expect_bytes(const void *actual, const void *expected, size_t bytes, const char *file,
                          int line) {
    expect_run(actual, 0, expected, bytes, file, line);
}
