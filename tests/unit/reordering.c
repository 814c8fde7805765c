/* The protocols must hold although the transport lets messages overtake each other. */
#include "../support/job.h"
#include "shuffle.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ROUNDS = 60,
    COPIES = 8
};

/* Each round exposes a different size at the same offsets, so a stale attachment would show. */
START_TEST(regions_come_and_go_under_reordering) {
    shuffle_install((unsigned)getpid());
    job_start(3);
    uint64_t **const slots = job_allocate(sizeof *slots, COMM_HOST);
    for (size_t round = 1; round <= ROUNDS; round++) {
        const size_t share = round * 100;
        uint64_t *const mine = calloc(COPIES * share, sizeof *mine);
        uint64_t *const data = calloc(COPIES * share, sizeof *data);
        REQUIRE(mine != NULL && data != NULL, "out of memory");
        for (size_t i = 0; i < COPIES * share; i++) {
            data[i] = round << 32 | i;
        }
        REQUIRE_OK(comm_expose(mine, COPIES * share * sizeof *mine));
        *slots = comm_global(mine);
        BARRIER();
        uint64_t *theirs = NULL;
        REQUIRE_OK(comm_copy(&theirs, comm_on(slots, job_next()), 1, 0));
        for (size_t i = 0; i < COPIES * share; i += share) {
            REQUIRE(comm_copy(theirs + i, data + i, share, COMM_NONBLOCKING) >= 0, "refused");
        }
        BARRIER();
        for (size_t i = 0; i < COPIES * share; i++) {
            REQUIRE(mine[i] == data[i], "round %zu, word %zu is wrong", round, i);
        }
        REQUIRE_OK(comm_unexpose(mine));
        free(mine);
        free(data);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    ck_assert_uint_gt(shuffle_overtakings(), 0);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {regions_come_and_go_under_reordering};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
