/* Collectives in which the last member differs from the others. */
#include "suites.h"

#define ALL COMM_TEAM_ALL
#define MISMATCH(call, text) CAUGHT(call, COMM_ERR_ARGUMENT, text)
/* Enough for another algorithm than that of one element. */
#define MANY (64 * KIB)

static int32_t data[MANY];

static bool is_odd_one(void) {
    return comm_here() == comm_num_locales() - 1;
}

static void require_team_in_step(void) {
    int one = 1;
    REQUIRE_OK(comm_all_reduce(ALL, &one, &one, 1, COMM_SUM, 0));
    REQUIRE(one == comm_num_locales(), "the sum is %d", one);
}

START_TEST(every_member_is_told_what_differs) {
    const bool odd = is_odd_one();
    float real = 0;
    int16_t narrow[2] = {0};
    data[0] = comm_here();
    MISMATCH(comm_broadcast(ALL, data, 1, odd, 0),
             odd ? "roots: 1 here and 0" : "roots: 0 here and 1");
    MISMATCH(comm_reduce(ALL, data, data, 1, COMM_SUM, comm_here(), 0), "different roots");
    MISMATCH(comm_all_reduce(ALL, data, data, odd ? MANY : 1, COMM_SUM, 0), "65536");
    MISMATCH(comm_broadcast(ALL, data, !odd, 0, 0), "different counts");
    MISMATCH(comm_all_reduce(ALL, data, data, 1, odd ? COMM_MAX : COMM_SUM, 0), "COMM_MAX");
    REQUIRE(data[0] == comm_here(), "a refused call wrote");
    if (odd) {
        MISMATCH(comm_all_reduce(ALL, &real, &real, 1, COMM_SUM, 0), "different types: float here");
        MISMATCH(comm_broadcast(ALL, narrow, 2, 0, 0), "elements of 2 bytes here");
        MISMATCH(comm_barrier(ALL), "comm_barrier met comm_broadcast");
        MISMATCH(comm_all_gather(ALL, data, &data[comm_here()], 1, 0), "met comm_reduce");
    } else {
        MISMATCH(comm_all_reduce(ALL, data, data, 1, COMM_SUM, 0), "and float on another");
        MISMATCH(comm_broadcast(ALL, data, 1, 0, 0), "elements of 4 bytes here");
        MISMATCH(comm_broadcast(ALL, data, MANY, 0, 0), "comm_broadcast met comm_barrier");
        MISMATCH(comm_reduce(ALL, data, data, 1, COMM_SUM, 0, 0), "met comm_all_gather");
    }
    require_team_in_step();
}
END_TEST

START_TEST(a_member_that_is_refused_leaves_none_hanging) {
    const bool odd = is_odd_one();
    MISMATCH(comm_broadcast(ALL, data, 1, odd ? -1 : 0, 0), odd ? "no rank" : "different roots");
    MISMATCH(comm_broadcast(ALL, data, odd ? SIZE_MAX : 1, 0, 0),
             odd ? "negative" : "were refused");
    MISMATCH(comm_broadcast(ALL, data, 1, comm_num_locales(), 0), "no rank");
    require_team_in_step();
}
END_TEST

START_TEST(a_nonblocking_one_fails_its_handle) {
    const int root = is_odd_one();
    MISMATCH(comm_wait(comm_broadcast(ALL, data, 1, root, COMM_NONBLOCKING)), "different roots");
    require_team_in_step();
}
END_TEST

void suite_mismatches(void) {
    harness_run_together(every_member_is_told_what_differs);
    harness_run_together(a_member_that_is_refused_leaves_none_hanging);
    harness_run_together(a_nonblocking_one_fails_its_handle);
}
