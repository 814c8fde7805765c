/* What the suites share. Blocking uncached copies set memory up and read it back, since the
 * conformance suite vouches for those and they complete nothing else. */
#ifndef TESTS_FINE_TOOLS_H
#define TESTS_FINE_TOOLS_H

#include "../conformance/ends.h"

/* Where one locale makes the calls, it is this one. */
enum {
    DRIVER = 0
};

/* Sources lie in an arena's first half and destinations in its second, so that one arena can be
 * both ends. */
#define HALF_BYTES (ARENA_BYTES / 2)

/* A call that may give a handle. */
#define REQUIRE_STARTED(call) REQUIRE((call) >= 0, "%s failed", #call)

void poke(void *dst, const void *src, size_t bytes);
void poke_word(uint64_t *dst, uint64_t value);
void poke_pattern(void *dst, size_t bytes, uint64_t seed);
void poke_zeros(void *dst, size_t bytes);
uint64_t peek_word(const uint64_t *src);

/* A copy of the range, from malloc. */
void *peek(const void *src, size_t bytes);

#define EXPECT_STORED(actual, expected, bytes)                                                     \
    expect_stored((actual), (expected), (bytes), __FILE__, __LINE__)
void expect_stored(const void *actual, const void *expected, size_t bytes, const char *file,
                   int line);

uint64_t *end_words(struct end end);

/* Whether this locale reaches it by messages. */
bool end_is_far(struct end end);

/* The driver's private memory, and the shared memory on each of its routes. */
struct ends ends_of_driver(void);

/* The driver alone calls `body`: for the shared memory on each route, or for all pairs of its ends.
 */
void drive_each_route(void (*body)(struct end end));
void drive_each_pair(void (*body)(struct end dst, struct end src));

/* Visits every number below `count`, a power of two, with no two neighbours in a row. */
size_t scattered(size_t index, size_t count);

/* Threads that use their locale's GPU, if it has one. */
struct crew;
struct crew *crew_start(size_t count, void (*body)(size_t thread, void *context), void *context);
void crew_join(struct crew *crew);

#endif
