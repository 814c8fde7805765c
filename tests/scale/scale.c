/* Programs for many locales, and what each locale pays for them. Locale 0 prints the costs. */
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#include <glob.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HALO_WORDS = 1 << 13,
    ROUNDS = 4,
    BINS = 64,
    UPDATES = 2000,
    BARRIERS = 5
};

/* A sanitizer has a heap of its own. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static uint64_t heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes != NULL) {
        return __sanitizer_get_current_allocated_bytes();
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static uint64_t descriptors(void) {
    glob_t open;
    REQUIRE(glob("/proc/self/fd/*", 0, NULL, &open) == 0, "cannot list the descriptors");
    const uint64_t count = open.gl_pathc;
    globfree(&open);
    return count;
}

static uint64_t most_of(uint64_t value) {
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, &value, &value, 1, COMM_MAX, 0));
    return value;
}

/* Taken between barriers, so that no traffic is under way. The counter has run since init. */
static void print_costs(const char *after) {
    BARRIER();
    uint64_t costs[] = {comm_counter("network-connections"), descriptors(), heap_bytes(),
                        system_memory("RssAnon"), system_memory("RssShmem")};
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, costs, costs, COUNT_OF(costs), COMM_MAX, 0));
    if (comm_here() == 0) {
        printf("%s: connections %" PRIu64 " descriptors %" PRIu64 " heap %" PRIu64
               " private %" PRIu64 " shared %" PRIu64 "\n",
               after, costs[0], costs[1], costs[2], costs[3], costs[4]);
    }
}

static uint64_t seed_of(int locale, uint64_t round) {
    return round << 32 | (uint64_t)locale;
}

/* Each locale puts a halo with a signal to the next, gets one from the previous, and counts. */
START_TEST(ring) {
    uint64_t *const outbox = job_allocate((2 * HALO_WORDS + 2) * sizeof *outbox, COMM_HOST);
    uint64_t *const inbox = outbox + HALO_WORDS;
    uint64_t *const signal = inbox + HALO_WORDS;
    uint64_t *const count = signal + 1;
    const size_t bytes = HALO_WORDS * sizeof *outbox;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        pattern_fill(outbox, bytes, seed_of(comm_here(), round));
        REQUIRE_OK(comm_copy_signal(comm_on(inbox, job_next()), outbox, HALO_WORDS,
                                    comm_on(signal, job_next()), round, COMM_SIGNAL_SET, 0));
        REQUIRE_OK(comm_wait_until(signal, COMM_EQ, round));
        EXPECT_PATTERN(inbox, bytes, seed_of(job_previous(), round));
        pattern_fill(inbox, bytes, 0);
        REQUIRE_OK(comm_copy(inbox, comm_on(outbox, job_previous()), HALO_WORDS, 0));
        EXPECT_PATTERN(inbox, bytes, seed_of(job_previous(), round));
        REQUIRE_OK(comm_atomic_add(comm_on(count, job_next()), 1, NULL, COMM_UNORDERED));
        BARRIER();
    }
    ck_assert_uint_eq(*count, ROUNDS);
    print_costs("neighbours");
    REQUIRE_OK(comm_free(outbox));
}
END_TEST

/* Short shares go through the nodes' delegates, and long ones in pairs. */
START_TEST(all_to_all) {
    const int size = comm_num_locales();
    for (size_t share = 8; share <= 1024; share *= 128) {
        char *const src = system_allocate((size_t)size * share);
        char *const dst = system_allocate((size_t)size * share);
        for (int to = 0; to < size; to++) {
            pattern_fill(src + (size_t)to * share, share, seed_of(comm_here(), (uint64_t)to));
        }
        REQUIRE_OK(comm_all_to_all(COMM_TEAM_ALL, dst, src, share, 0));
        for (int from = 0; from < size; from++) {
            EXPECT_PATTERN(dst + (size_t)from * share, share, seed_of(from, (uint64_t)comm_here()));
        }
        free(dst);
        free(src);
    }
}
END_TEST

static size_t next_bin(unsigned *state) {
    return (size_t)rand_r(state) % (BINS * (size_t)comm_num_locales());
}

START_TEST(histogram) {
    uint64_t *const bins = job_allocate(BINS * sizeof *bins, COMM_HOST);
    unsigned state = (unsigned)comm_here();
    for (int i = 0; i < UPDATES; i++) {
        const size_t bin = next_bin(&state);
        REQUIRE_OK(comm_atomic_add(comm_on(bins + bin % BINS, (int)(bin / BINS)), 1, NULL,
                                   COMM_UNORDERED));
    }
    BARRIER();
    uint64_t expected[BINS] = {0};
    for (int from = 0; from < comm_num_locales(); from++) {
        state = (unsigned)from;
        for (int i = 0; i < UPDATES; i++) {
            const size_t bin = next_bin(&state);
            expected[bin % BINS] += bin / BINS == (size_t)comm_here();
        }
    }
    ck_assert_mem_eq(bins, expected, sizeof expected);
    print_costs("everyone");
    REQUIRE_OK(comm_free(bins));
}
END_TEST

static uint64_t logarithm(int count) {
    return count > 1 ? 1 + logarithm(count / 2) : 0;
}

/* Teams of 2, 4 and so on. Members that share memory send as one. */
START_TEST(barrier) {
    const int sharers =
        system_number("COMM_SHARED_MEMORY", 1) != 0 ? comm_team_size(COMM_TEAM_NODE) : 1;
    for (int size = 2; size <= comm_num_locales(); size *= 2) {
        comm_team_t team = COMM_TEAM_NONE;
        REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, comm_here() / size, 0, &team));
        const uint64_t before = comm_counter("network-messages");
        for (int i = 0; i < BARRIERS; i++) {
            REQUIRE_OK(comm_barrier(team));
        }
        const uint64_t sent = most_of(comm_counter("network-messages") - before);
        if (comm_here() == 0) {
            printf("a barrier of %d: at most %" PRIu64 " messages a locale\n", size,
                   sent / BARRIERS);
        }
        ck_assert_uint_eq(sent, BARRIERS * logarithm(size / sharers));
        REQUIRE_OK(comm_team_free(team));
    }
}
END_TEST

/* Runs the tests that the arguments name, in one job. */
int main(int argc, char **argv) {
    const TTest *const tests[] = {ring, all_to_all, histogram, barrier};
    job_start(2);
    print_costs("init");
    for (int i = 1; i < argc; i++) {
        size_t test = 0;
        while (test < COUNT_OF(tests) && strcmp(argv[i], tests[test]->name) != 0) {
            test++;
        }
        REQUIRE(test < COUNT_OF(tests), "there is no test %s", argv[i]);
        harness_run_together(tests[test]);
    }
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
