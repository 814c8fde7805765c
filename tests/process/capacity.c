/* Long runs, many live objects, and the limits that docs/reference.md states. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/system.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    EXPOSURE_LIMIT = 131072,
    TEAM_LIMIT = 1022,
    LOCALE_LIMIT = 1048320
};

static comm_memory_t start(int minimum_locales) {
    job_start(minimum_locales);
    const bool on_gpu = system_number("TEST_GPU", 0) != 0;
    REQUIRE(!on_gpu || test_gpu_open(), "there is no GPU");
    return on_gpu ? COMM_GPU : COMM_HOST;
}

struct footprint {
    size_t descriptors;
    size_t mappings;
    size_t shared_bytes;
    size_t malloc_bytes;
    size_t resident_bytes;
};

static void count_descriptors(struct footprint *footprint) {
    DIR *const folder = opendir("/proc/self/fd");
    REQUIRE(folder != NULL, "the descriptors cannot be listed");
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        struct stat file;
        footprint->descriptors++;
        /* Of the files that have no name, the library's memfd is the one that could grow. */
        if (fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
            file.st_nlink == 0) {
            footprint->shared_bytes += (size_t)file.st_blocks * 512;
        }
    }
    closedir(folder);
}

static struct footprint measure(void) {
    BARRIER();
    const struct mallinfo2 heap = mallinfo2();
    struct footprint footprint = {.malloc_bytes = heap.uordblks + heap.hblkhd,
                                  .resident_bytes = system_memory("RssAnon")};
    count_descriptors(&footprint);
    FILE *const maps = fopen("/proc/self/maps", "re");
    REQUIRE(maps != NULL, "the mappings cannot be listed");
    for (int c = getc(maps); c != EOF; c = getc(maps)) {
        footprint.mappings += c == '\n';
    }
    (void)fclose(maps);
    BARRIER();
    return footprint;
}

/* The margins are for pools that grow once, with the deepest queue seen so far. */
static void expect_flat(struct footprint before, struct footprint after) {
    printf("locale %d: descriptors %zu to %zu, mappings %zu to %zu, and in KiB shared %zu to %zu, "
           "malloc %zu to %zu, resident %zu to %zu\n",
           comm_here(), before.descriptors, after.descriptors, before.mappings, after.mappings,
           before.shared_bytes / KIB, after.shared_bytes / KIB, before.malloc_bytes / KIB,
           after.malloc_bytes / KIB, before.resident_bytes / KIB, after.resident_bytes / KIB);
    ck_assert_uint_le(after.descriptors, before.descriptors);
    ck_assert_uint_le(after.shared_bytes, before.shared_bytes + 256 * KIB);
    /* A sanitizer keeps what is freed, and looks for leaks itself. */
#ifndef __SANITIZE_ADDRESS__
    ck_assert_uint_le(after.mappings, before.mappings + 16);
    ck_assert_uint_le(after.malloc_bytes, before.malloc_bytes + 256 * KIB);
    ck_assert_uint_le(after.resident_bytes, before.resident_bytes + 2 * MIB);
#endif
}

static void write_and_read(uint64_t *far, uint64_t value) {
    static const comm_flags_t flags[] = {0, COMM_NONBLOCKING, COMM_UNORDERED, COMM_CACHED};
    const comm_flags_t chosen = flags[value % COUNT_OF(flags)];
    uint64_t back = 0;
    REQUIRE(comm_copy(far, &value, 1, chosen) >= 0, "a put failed");
    REQUIRE_OK(comm_fence());
    REQUIRE(comm_copy(&back, far, 1, chosen) >= 0, "a get failed");
    REQUIRE_OK(comm_fence());
    REQUIRE(back == value, "%" PRIu64 " came back as %" PRIu64, value, back);
}

/* One round in 101 is large enough for a region of its own. */
static void run_round(uint64_t round, comm_memory_t where) {
    const size_t bytes = round % 101 == 0 ? 8 * MIB : 8 * (1 + round % 97);
    uint64_t **const symmetric = job_allocate(bytes, where);
    uint64_t *const local = comm_alloc_local(bytes, 1, where);
    uint64_t *const shared = (void *)buffer_new(8, round, where);
    uint64_t *const own = (void *)buffer_new(8, round, where);
    REQUIRE(local != NULL, "an allocation failed");
    REQUIRE_OK(comm_expose(own, 8));
    uint64_t *far = comm_global(round % 2 == 0 ? own : local);
    REQUIRE_OK(comm_copy(comm_on(symmetric, job_previous()), &far, 1, 0));
    REQUIRE(comm_expose_symmetric(shared, 8), "the exposure failed");
    REQUIRE_OK(comm_copy(&far, symmetric, 1, 0));
    write_and_read(far, round / 2);
    write_and_read(comm_on(shared, job_next()), round);
    REQUIRE_OK(comm_unexpose(shared));
    REQUIRE_OK(comm_unexpose(own));
    REQUIRE_OK(comm_free(local));
    REQUIRE_OK(comm_free(symmetric));
    buffer_free(own, where);
    buffer_free(shared, where);
}

START_TEST(rounds_keep_memory_and_descriptors_flat) {
    const uint64_t warm_up = 202;
    const uint64_t rounds = (uint64_t)system_number("TEST_COUNT", 100000);
    const comm_memory_t where = start(1);
    struct footprint before = {0};
    for (uint64_t round = 0; round < warm_up + rounds; round++) {
        before = round == warm_up ? measure() : before;
        run_round(round, where);
    }
    expect_flat(before, measure());
    REQUIRE_OK(comm_finalize());
}
END_TEST

/* Collective: every locale numbers each of the next one's words, and finds its own numbered. */
static void number_remotely(uint64_t **words, size_t count) {
    uint64_t **const directory = job_allocate(count * sizeof *directory, COMM_HOST);
    uint64_t **const theirs = system_allocate(count * sizeof *theirs);
    uint64_t *const found = system_allocate(count * sizeof *found);
    for (size_t i = 0; i < count; i++) {
        directory[i] = comm_global(words[i]);
    }
    BARRIER();
    REQUIRE_OK(comm_copy(theirs, comm_on(directory, job_next()), count, 0));
    for (uint64_t number = 1; number <= count; number++) {
        REQUIRE_OK(comm_copy(theirs[number - 1], &number, 1, COMM_UNORDERED));
    }
    BARRIER();
    for (size_t i = 0; i < count; i++) {
        REQUIRE_OK(comm_copy(found + i, words[i], 1, COMM_UNORDERED));
    }
    REQUIRE_OK(comm_fence());
    for (size_t i = 0; i < count; i++) {
        REQUIRE(found[i] == i + 1, "word %zu holds %" PRIu64, i, found[i]);
    }
    free(found);
    free((void *)theirs);
    REQUIRE_OK(comm_free((void *)directory));
}

static void keep_many_allocations(bool symmetric) {
    const size_t count = (size_t)system_number("TEST_COUNT", 1000000);
    const comm_memory_t where = start(1);
    uint64_t **const words = system_allocate(count * sizeof *words);
    const size_t descriptors = measure().descriptors;
    for (size_t i = 0; i < count; i++) {
        const size_t bytes = 8 * (1 + i % 12);
        words[i] = symmetric ? comm_alloc(bytes, 1, where) : comm_alloc_local(bytes, 1, where);
        REQUIRE(words[i] != NULL, "allocation %zu failed", i);
    }
    number_remotely(words, count);
    /* Connections take a few. */
    ck_assert_uint_le(measure().descriptors, descriptors + 32);
    /* Every other one goes first, which leaves the most holes. */
    for (size_t first = 0; first < 2; first++) {
        for (size_t i = first; i < count; i += 2) {
            REQUIRE_OK(comm_free(words[i]));
        }
    }
    free((void *)words);
    REQUIRE_OK(comm_finalize());
}

START_TEST(many_local_allocations_may_be_live) {
    keep_many_allocations(false);
}
END_TEST

START_TEST(many_symmetric_allocations_may_be_live) {
    keep_many_allocations(true);
}
END_TEST

static bool expose(uint64_t *word, bool symmetric) {
    return symmetric ? comm_expose_symmetric(word, sizeof *word) != NULL
                     : comm_expose(word, sizeof *word) == COMM_OK;
}

START_TEST(many_buffers_may_be_exposed_and_all_reached) {
    const size_t count = (size_t)system_number("TEST_COUNT", 10000);
    const comm_memory_t where = start(2);
    uint64_t **const words = system_allocate(count * sizeof *words);
    /* The stand-in runtime slows down with the number of its own allocations. */
    const size_t per_buffer = where == COMM_GPU ? 100 : 1;
    for (size_t i = 0; i < count; i++) {
        words[i] =
            i % per_buffer == 0 ? (void *)buffer_new(8 * per_buffer, i, where) : words[i - 1] + 1;
        REQUIRE(expose(words[i], i % 4 == 0), "exposure %zu failed", i);
    }
    number_remotely(words, count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE_OK(comm_unexpose(words[i]));
    }
    for (size_t i = 0; i < count; i += per_buffer) {
        buffer_free(words[i], where);
    }
    free((void *)words);
    REQUIRE_OK(comm_finalize());
}
END_TEST

static void expect_limit_named(const char *limit) {
    REQUIRE(strstr(comm_last_error(), limit) != NULL, "\"%s\" is not in: %s", limit,
            comm_last_error());
}

static void expose_past_the_limit(bool symmetric) {
    static uint64_t halves[2][EXPOSURE_LIMIT + 1];
    uint64_t *const words = halves[symmetric];
    for (size_t i = 0; i < EXPOSURE_LIMIT; i++) {
        REQUIRE(expose(&words[i], symmetric), "exposure %zu failed", i);
    }
    uint64_t *const last = &words[EXPOSURE_LIMIT];
    EXPECT_NOTHING(symmetric ? comm_expose_symmetric(last, 8) != NULL
                             : comm_expose(last, 8) == COMM_OK);
    expect_limit_named("131,072");
    EXPECT_NOTHING(symmetric ? comm_alloc(1, 1, COMM_HOST) : comm_alloc_local(1, 1, COMM_HOST));
    expect_limit_named("131,072");
    REQUIRE_OK(comm_unexpose(&words[EXPOSURE_LIMIT - 1]));
    REQUIRE(expose(last, symmetric), "the room was not used again");
    write_and_read(symmetric ? comm_on(last, job_next()) : comm_global(last), 4);
}

START_TEST(an_exposure_past_the_limit_is_refused) {
    start(1);
    expose_past_the_limit(false);
    expose_past_the_limit(true);
    REQUIRE_OK(comm_finalize());
}
END_TEST

static int never_exchange(const void *mine, void *all, size_t bytes_each, void *context) {
    harness_fail(__FILE__, __LINE__, "%zu bytes were to be exchanged from %p to %p, with %p",
                 bytes_each, mine, all, context);
}

START_TEST(locales_bytes_and_teams_past_their_limits_are_refused) {
    EXPECT_ERROR(comm_init_with(0, LOCALE_LIMIT + 1, never_exchange, NULL), COMM_ERR_ARGUMENT);
    expect_limit_named("1048320");
    start(1);
    EXPECT_NOTHING(comm_alloc(2048, GIB, COMM_HOST));
    expect_limit_named("2 TiB");
    EXPECT_NOTHING(comm_alloc_local(2048, GIB, COMM_HOST));
    expect_limit_named("2 TiB");

    comm_team_t last = COMM_TEAM_NONE;
    comm_team_t refused = COMM_TEAM_NONE;
    for (int i = 0; i < TEAM_LIMIT; i++) {
        REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &last));
    }
    EXPECT_ERROR(comm_team_split(COMM_TEAM_ALL, 0, 0, &refused), COMM_ERR_MEMORY);
    expect_limit_named("1024");
    REQUIRE_OK(comm_team_free(last));
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &last));
    REQUIRE_OK(comm_barrier(last));
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {rounds_keep_memory_and_descriptors_flat,
                                  many_local_allocations_may_be_live,
                                  many_symmetric_allocations_may_be_live,
                                  many_buffers_may_be_exposed_and_all_reached,
                                  an_exposure_past_the_limit_is_refused,
                                  locales_bytes_and_teams_past_their_limits_are_refused};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
