/* Cached reads of words that their owner keeps writing. */
#include "words.h"

#include <stdatomic.h>

#define COUNT (64 * PAGE_WORDS)

static atomic_bool contest_over;

static void *flip_all(void *context) {
    _Atomic uint64_t *const own = context;
    for (uint64_t bits = 0; !atomic_load(&contest_over); bits = ~bits) {
        for (size_t i = 0; i < COUNT; i++) {
            atomic_store_explicit(&own[i], bits, memory_order_relaxed);
        }
    }
    return NULL;
}

static void read_whole_words(const uint64_t *far, size_t count, size_t stride) {
    REQUIRE_OK(comm_fence());
    for (size_t i = 0; i < count; i += stride) {
        uint64_t word = 1;
        REQUIRE_OK(comm_copy(&word, far + i, 1, COMM_CACHED));
        REQUIRE(word == 0 || word == UINT64_MAX, "at a stride of %zu, word %zu was %#" PRIx64,
                stride, i, word);
    }
}

/* A lone miss, dense read-ahead and strided read-ahead each fetch in their own way. */
START_TEST(a_word_that_is_being_written_arrives_whole) {
    uint64_t *const own = job_allocate(COUNT * sizeof *own, COMM_HOST);
    const uint64_t *const far = comm_on(own, 0);
    const bool owns = comm_here() == 0;
    const pthread_t writer = owns ? system_start_thread(flip_all, own) : pthread_self();
    BARRIER();
    for (const double end = system_seconds() + 0.5; !owns && system_seconds() < end;) {
        read_whole_words(far, 1, 1);
        read_whole_words(far, COUNT, 1);
        read_whole_words(far, COUNT, 2 * PAGE_WORDS);
    }
    BARRIER();
    atomic_store(&contest_over, true);
    if (owns) {
        system_join_thread(writer);
    }
    REQUIRE_OK(comm_free(own));
}
END_TEST

void suite_tearing(void) {
    if (words_memory == COMM_HOST) {
        harness_run_together(a_word_that_is_being_written_arrives_whole);
    }
}
