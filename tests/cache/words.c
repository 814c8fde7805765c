#include "words.h"

#include <stdlib.h>

comm_memory_t words_memory;

struct words words_create(size_t count) {
    uint64_t *own = job_allocate(count * sizeof *own, words_memory);
    uint64_t *image = system_allocate(count * sizeof *image);
    for (size_t i = 0; i < count; i++) {
        image[i] = i;
    }
    buffer_move(own, image, count * sizeof *own, words_memory);
    BARRIER();
    const struct words words = {own, comm_on(own, job_next()), count};
    REQUIRE_OK(comm_copy(image, words.far, 1, COMM_UNCACHED));
    free(image);
    BARRIER();
    comm_counters_reset();
    return words;
}

void words_destroy(struct words words) {
    REQUIRE_OK(comm_free(words.own));
}

void words_start_afresh(void) {
    REQUIRE_OK(comm_fence());
    comm_counters_reset();
}

void words_expect(const uint64_t *global, uint64_t expected, const char *file, int line) {
    uint64_t value = ~expected;
    harness_require_ok(comm_copy(&value, global, 1, COMM_CACHED), "a cached read", file, line);
    if (value != expected) {
        harness_fail(file, line, "read %" PRIu64 ", not %" PRIu64, value, expected);
    }
}

void words_write(uint64_t *global, uint64_t value) {
    REQUIRE_OK(comm_copy(global, &value, 1, COMM_CACHED));
}

void words_expect_own(struct words words, uint64_t added) {
    uint64_t *image = system_allocate(words.count * sizeof *image);
    BARRIER();
    buffer_move(image, words.own, words.count * sizeof *image, words_memory);
    for (size_t i = 0; i < words.count; i++) {
        REQUIRE(image[i] == i + added, "word %zu is %" PRIu64, i, image[i]);
    }
    free(image);
    BARRIER();
}

uint64_t count_hits(void) {
    return comm_counter("cache-hits");
}

uint64_t count_misses(void) {
    return comm_counter("cache-misses");
}

uint64_t count_messages(void) {
    return comm_counter("network-messages");
}
