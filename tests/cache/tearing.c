/* Cached accesses to words that their owner uses at the same time. */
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

static void require_whole(uint64_t word, size_t index) {
    REQUIRE(word == 0 || word == UINT64_MAX, "word %zu was %#" PRIx64, index, word);
}

static void *watch_all(void *context) {
    _Atomic uint64_t *const own = context;
    while (!atomic_load(&contest_over)) {
        for (size_t i = 0; i < COUNT; i += 61) {
            require_whole(atomic_load_explicit(&own[i], memory_order_relaxed), i);
        }
    }
    return NULL;
}

/* A thread of locale 0 runs `owner` on its words, while the other locales repeat `visitor`. */
static void run_contest(void *(*owner)(void *own), void (*visitor)(uint64_t *far)) {
    uint64_t *const own = job_allocate(COUNT * sizeof *own, COMM_HOST);
    const bool owns = comm_here() == 0;
    atomic_store(&contest_over, false);
    const pthread_t thread = owns ? system_start_thread(owner, own) : pthread_self();
    BARRIER();
    for (const double end = system_seconds() + 0.5; !owns && system_seconds() < end;) {
        visitor(comm_on(own, 0));
    }
    BARRIER();
    atomic_store(&contest_over, true);
    if (owns) {
        system_join_thread(thread);
    }
    REQUIRE_OK(comm_free(own));
}

static void read_afresh(const uint64_t *far, size_t count, size_t stride) {
    REQUIRE_OK(comm_fence());
    for (size_t i = 0; i < count; i += stride) {
        uint64_t word = 1;
        REQUIRE_OK(comm_copy(&word, far + i, 1, COMM_CACHED));
        require_whole(word, i);
    }
}

/* A lone miss, dense read-ahead and strided read-ahead each fetch in their own way. */
static void read_each_way(uint64_t *far) {
    read_afresh(far, 1, 1);
    read_afresh(far, COUNT, 1);
    read_afresh(far, COUNT, 2 * PAGE_WORDS);
}

START_TEST(a_word_that_is_being_written_arrives_whole) {
    run_contest(flip_all, read_each_way);
}
END_TEST

static void write_in_sequence(uint64_t *far) {
    for (size_t i = 0; i < 2 * COUNT; i++) {
        words_write(far + i % COUNT, i < COUNT ? UINT64_MAX : 0);
    }
}

START_TEST(writes_that_have_merged_are_each_stored_whole) {
    run_contest(watch_all, write_in_sequence);
}
END_TEST

void suite_tearing(void) {
    if (words_memory == COMM_HOST) {
        harness_run_together(a_word_that_is_being_written_arrives_whole);
        harness_run_together(writes_that_have_merged_are_each_stored_whole);
    }
}
