/* Locales, nodes, the two built-in teams and their barriers. */
#include "suites.h"

START_TEST(a_locale_is_its_launchers_rank) {
    ck_assert_int_eq(comm_here(), system_number("PMIX_RANK", 0));
    ck_assert_int_lt(comm_here(), comm_num_locales());
    ck_assert_int_eq(comm_num_locales(), system_number("TEST_LOCALES", comm_num_locales()));
}
END_TEST

START_TEST(nodes_count_from_zero_without_gaps) {
    int nodes = 0;
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        const int node = comm_node_of(locale);
        ck_assert_int_ge(node, 0);
        ck_assert_int_eq((int)job_broadcast((uint64_t)node, locale), node);
        nodes = node >= nodes ? node + 1 : nodes;
    }
    for (int node = 0; node < nodes; node++) {
        ck_assert(!job_everywhere(comm_node_of(comm_here()) != node));
    }
    ck_assert_int_eq(nodes, system_number("TEST_NODES", nodes));
}
END_TEST

START_TEST(the_team_of_all_ranks_locales_by_number) {
    ck_assert_int_eq(comm_team_rank(COMM_TEAM_ALL), comm_here());
    ck_assert_int_eq(comm_team_size(COMM_TEAM_ALL), comm_num_locales());
    for (int rank = 0; rank < comm_num_locales(); rank++) {
        ck_assert_int_eq(comm_team_locale(COMM_TEAM_ALL, rank), rank);
    }
}
END_TEST

START_TEST(the_node_team_holds_the_locales_of_this_node) {
    int members = 0;
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        if (comm_node_of(locale) == comm_node_of(comm_here())) {
            ck_assert_int_eq(comm_team_locale(COMM_TEAM_NODE, members), locale);
            members++;
        }
    }
    ck_assert_int_eq(comm_team_size(COMM_TEAM_NODE), members);
    ck_assert_int_eq(comm_team_locale(COMM_TEAM_NODE, comm_team_rank(COMM_TEAM_NODE)), comm_here());
}
END_TEST

/* Members take turns to be late, and the barrier alone completes their copies. */
static void meet(comm_team_t team, int *slots, int round) {
    const int size = comm_team_size(team);
    const int rank = comm_team_rank(team);
    int *row = slots + (ptrdiff_t)(round % 2) * size;
    if (round % size == rank && round <= 2 * size) {
        system_sleep(0.005);
    }
    for (int member = 0; member < size; member++) {
        REQUIRE_OK(comm_copy(comm_on(row + rank, comm_team_locale(team, member)), &round, 1,
                             COMM_UNORDERED | COMM_NONBLOCKING));
    }
    REQUIRE_OK(comm_barrier(team));
    for (int member = 0; member < size; member++) {
        REQUIRE(row[member] == round, "member %d is in round %d, not %d", member, row[member],
                round);
    }
}

START_TEST(a_barrier_waits_for_every_member_and_its_copies) {
    const size_t bytes = 2 * (size_t)comm_num_locales() * sizeof(int);
    int *all_slots = job_allocate(bytes, COMM_HOST);
    int *node_slots = job_allocate(bytes, COMM_HOST);
    for (int round = 1; round <= 40; round++) {
        meet(COMM_TEAM_ALL, all_slots, round);
        meet(COMM_TEAM_NODE, node_slots, round);
    }
    ck_assert_int_eq(comm_free(all_slots), COMM_OK);
    ck_assert_int_eq(comm_free(node_slots), COMM_OK);
}
END_TEST

START_TEST(a_node_barrier_waits_for_no_other_node) {
    for (int round = 0; round < 3 * comm_node_of(comm_here()) + 1; round++) {
        ck_assert_int_eq(comm_barrier(COMM_TEAM_NODE), COMM_OK);
    }
}
END_TEST

void suite_teams(void) {
    harness_run_together(a_locale_is_its_launchers_rank);
    harness_run_together(nodes_count_from_zero_without_gaps);
    harness_run_together(the_team_of_all_ranks_locales_by_number);
    harness_run_together(the_node_team_holds_the_locales_of_this_node);
    harness_run_together(a_barrier_waits_for_every_member_and_its_copies);
    harness_run_together(a_node_barrier_waits_for_no_other_node);
}
