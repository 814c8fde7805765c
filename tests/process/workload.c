#include "workload.h"

#include "../support/job.h"
#include "../support/pattern.h"

#include <string.h>

enum {
    BULK_BYTES = (1 << 20) + 4097,
    WORDS = 512,
    ADDITIONS = 200
};

struct inbox {
    uint64_t sum;
    uint64_t arrived;
    uint64_t signalled[WORDS];
    uint64_t strided[2 * WORDS];
    unsigned char bulk[BULK_BYTES];
};

static struct inbox exposed;
static unsigned char outgoing[BULK_BYTES];
static unsigned char returned[BULK_BYTES];
static uint64_t words[WORDS];
static uint64_t rounds;

static uint64_t seed_of(int locale) {
    return rounds << 32 | (uint64_t)locale;
}

static void start_copies(struct inbox *inbox) {
    static const ptrdiff_t dense[] = {1};
    static const ptrdiff_t sparse[] = {2};
    static const size_t counts[] = {WORDS};
    struct inbox *const next = comm_on(inbox, job_next());
    REQUIRE(comm_copy(next->bulk, outgoing, BULK_BYTES, COMM_NONBLOCKING) >= 0, "a copy failed");
    REQUIRE_OK(comm_copy_strided(next->strided, words, sparse, dense, counts, 1, 0));
    REQUIRE_OK(
        comm_copy_signal(next->signalled, words, WORDS, &next->arrived, 1, COMM_SIGNAL_ADD, 0));
    for (int i = 0; i < ADDITIONS * comm_num_locales(); i++) {
        uint64_t *const sum = comm_on(&inbox->sum, i % comm_num_locales());
        REQUIRE_OK(comm_atomic_add(sum, 1, NULL, COMM_UNORDERED));
    }
}

static void verify(struct inbox *inbox) {
    REQUIRE_OK(comm_wait_until(&inbox->arrived, COMM_EQ, 1));
    EXPECT_PATTERN(inbox->signalled, sizeof inbox->signalled, seed_of(job_previous()));
    BARRIER();
    REQUIRE(inbox->sum == ADDITIONS * (uint64_t)comm_num_locales(), "the sum is %" PRIu64,
            inbox->sum);
    EXPECT_PATTERN(inbox->bulk, BULK_BYTES, seed_of(job_previous()));
    const struct inbox *const next = comm_on(inbox, job_next());
    REQUIRE_OK(comm_copy(returned, next->bulk, BULK_BYTES, 0));
    EXPECT_BYTES(returned, outgoing, BULK_BYTES);
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t word = 0;
        REQUIRE_OK(comm_copy(&word, &next->strided[2 * i], 1, COMM_CACHED));
        REQUIRE(word == words[i], "strided word %zu is wrong", i);
    }
}

static void reduce(void) {
    static uint64_t shares[8 * KIB];
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        shares[i] = i;
    }
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, shares, shares, COUNT_OF(shares), COMM_SUM, 0));
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        REQUIRE(shares[i] == i * (uint64_t)comm_num_locales(), "sum %zu is wrong", i);
    }
}

void workload_run_around(void (*interlude)(void)) {
    rounds++;
    pattern_fill(outgoing, sizeof outgoing, seed_of(comm_here()));
    pattern_fill(words, sizeof words, seed_of(comm_here()));
    memset(&exposed, 0, sizeof exposed);
    struct inbox *const allocated = comm_alloc(1, sizeof *allocated, COMM_HOST);
    if (allocated == NULL) {
        /* The locale that knows why must get to say it before another ends the job. */
        BARRIER();
        harness_fail(__FILE__, __LINE__, "the allocation failed");
    }
    REQUIRE(comm_expose_symmetric(&exposed, sizeof exposed), "the exposure failed");
    start_copies(allocated);
    start_copies(&exposed);
    interlude();
    verify(allocated);
    verify(&exposed);
    reduce();
    REQUIRE_OK(comm_unexpose(&exposed));
    REQUIRE_OK(comm_free(allocated));
}

static void carry_on(void) {
}

void workload_run(void) {
    workload_run_around(carry_on);
}
