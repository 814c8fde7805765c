/* Arrays whose every word is known, and the counts of what reading them cost. */
#ifndef TESTS_CACHE_WORDS_H
#define TESTS_CACHE_WORDS_H

#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#define LINE_WORDS ((size_t)8)
#define PAGE_WORDS ((size_t)128)

#define EXPECT_WORD(global, expected) words_expect((global), (expected), __FILE__, __LINE__)

/* The kind of memory under test. */
extern comm_memory_t words_memory;

/* A symmetric array in which each word starts as its index. */
struct words {
    uint64_t *own;
    /* The next locale's, which only this locale touches. */
    uint64_t *far;
    size_t count;
};

/* Both are collective. The first leaves the cache empty, the array attached and the counters at 0.
 */
struct words words_create(size_t count);
void words_destroy(struct words words);

/* Empties the cache and resets the counters. */
void words_start_afresh(void);

/* These are cached. */
void words_expect(const uint64_t *global, uint64_t expected, const char *file, int line);
void words_write(uint64_t *global, uint64_t value);

/* Collective: requires each word of this locale's array to be its index plus `added`. */
void words_expect_own(struct words words, uint64_t added);

uint64_t count_hits(void);
uint64_t count_misses(void);
/* Always 0 for GPU memory that is reached by IPC. */
uint64_t count_messages(void);

void suite_messages(void);
void suite_edges(void);
void suite_freshness(void);
void suite_tearing(void);
/* Each needs a job with the setting that it is named for. */
void suite_on(void);
void suite_never(void);
void suite_small(void);
void suite_crowded(void);
void suite_mapped(void);

#endif
