#include "tools.h"

#include "../gpu/runtime.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <stdlib.h>
#include <string.h>

void poke(void *dst, const void *src, size_t bytes) {
    REQUIRE_OK(comm_copy_bytes(dst, src, bytes, COMM_UNCACHED));
}

void poke_word(uint64_t *dst, uint64_t value) {
    poke(dst, &value, sizeof value);
}

void poke_pattern(void *dst, size_t bytes, uint64_t seed) {
    unsigned char *image = pattern_new(bytes, seed);
    poke(dst, image, bytes);
    free(image);
}

void poke_zeros(void *dst, size_t bytes) {
    unsigned char *image = system_allocate(bytes);
    poke(dst, image, bytes);
    free(image);
}

uint64_t peek_word(const uint64_t *src) {
    uint64_t value = 0;
    poke(&value, src, sizeof value);
    return value;
}

void *peek(const void *src, size_t bytes) {
    void *image = system_allocate(bytes);
    poke(image, src, bytes);
    return image;
}

void expect_stored(const void *actual, const void *expected, size_t bytes, const char *file,
                   int line) {
    void *image = peek(actual, bytes);
    pattern_expect_bytes(image, expected, bytes, file, line);
    free(image);
}

uint64_t *end_words(struct end end) {
    return (uint64_t *)end_pointer(end);
}

bool end_is_far(struct end end) {
    return strcmp(end_route(end, end), "network") == 0;
}

struct ends ends_of_driver(void) {
    struct ends ends = ends_on_each_route(DRIVER);
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        ends.at[ends.count++] = end_private(DRIVER, where);
    }
    return ends;
}

void drive_each_route(void (*body)(struct end end)) {
    const struct ends ends = ends_on_each_route(DRIVER);
    for (size_t i = 0; i < ends.count && comm_here() == DRIVER; i++) {
        end_describe(ends.at[i], ends.at[i]);
        body(ends.at[i]);
    }
}

void drive_each_pair(void (*body)(struct end dst, struct end src)) {
    const struct ends ends = ends_of_driver();
    for (size_t i = 0; i < ends.count * ends.count && comm_here() == DRIVER; i++) {
        end_describe(ends.at[i / ends.count], ends.at[i % ends.count]);
        body(ends.at[i / ends.count], ends.at[i % ends.count]);
    }
}

size_t scattered(size_t index, size_t count) {
    return index * 40507 % count;
}

struct member {
    pthread_t thread;
    size_t index;
    const struct crew *crew;
};

struct crew {
    void (*body)(size_t thread, void *context);
    void *context;
    size_t count;
    struct member members[];
};

static void *run_member(void *argument) {
    const struct member *member = argument;
    if (ends_last_memory() == COMM_GPU) {
        test_gpu_select(ends_device());
    }
    member->crew->body(member->index, member->crew->context);
    return NULL;
}

struct crew *crew_start(size_t count, void (*body)(size_t thread, void *context), void *context) {
    struct crew *crew = system_allocate(sizeof *crew + count * sizeof crew->members[0]);
    *crew = (struct crew){body, context, count};
    for (size_t i = 0; i < count; i++) {
        crew->members[i] = (struct member){.index = i, .crew = crew};
        crew->members[i].thread = system_start_thread(run_member, &crew->members[i]);
    }
    return crew;
}

void crew_join(struct crew *crew) {
    for (size_t i = 0; i < crew->count; i++) {
        system_join_thread(crew->members[i].thread);
    }
    free(crew);
}
