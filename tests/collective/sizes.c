/* Every call, at the sizes where its algorithm changes. */
#include "suites.h"

/* In bytes: a note; a bundle; a whole reduction; a broadcast's piece; direct access and a ring's
 * slice; an eager message; eager pieces; a tray; a network piece; a chunk. */
static const size_t thresholds[] = {240,      256,       2 * KIB,   8 * KIB, 16 * KIB,
                                    32 * KIB, 128 * KIB, 256 * KIB, MIB,     2 * MIB};

static bool has_shares(enum call call) {
    return call == CALL_REDUCE_SCATTER || call >= CALL_ALL_GATHER;
}

/* The variants take turns, and each call meets them in a different order. */
static void try_count(comm_team_t team, size_t count, uint32_t *turn) {
    const size_t most = (size_t)system_number("TEST_MOST_BYTES", 5 * MIB) / sizeof(uint32_t);
    for (enum call call = 0; call < CALLS; call++) {
        const uint32_t dice = ++*turn * UINT32_C(2654435761) >> 8;
        enum origin origin = (enum origin)(dice % ORIGINS);
        origin = trials_have(origin) ? origin : origin - ORIGIN_GPU;
        if (count * (has_shares(call) ? (size_t)comm_team_size(team) : 1) <= most) {
            harness_describe("call %d with count %zu on team %d", call, count, team);
            trial_run((struct trial){
                .team = team,
                .call = call,
                .count = count,
                .seed = *turn / 2,
                .origin = origin,
                .in_place = dice / ORIGINS % 2 == 0,
                .flags = (dice / 16 + (uint32_t)comm_here()) % 3 == 0 ? COMM_NONBLOCKING : 0});
        }
    }
}

static void try_sizes(comm_team_t team, uint32_t turn) {
    const size_t size = (size_t)comm_team_size(team);
    for (size_t count = 0; count < 3; count++) {
        try_count(team, count, &turn);
    }
    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        const size_t count = thresholds[i] / sizeof(uint32_t);
        try_count(team, count, &turn);
        try_count(team, count + 1, &turn);
        /* Some apply to the sum of the shares, and some to a slice. */
        try_count(team, count / size + turn % 2, &turn);
        try_count(team, count * size - turn % 2, &turn);
    }
}

START_TEST(every_call_works_at_every_size_on_the_whole_job) {
    try_sizes(COMM_TEAM_ALL, 0);
}
END_TEST

START_TEST(every_call_works_where_nodes_have_unequal_shares) {
    const comm_team_t teams[] = {team_scrambled(), team_uneven()};
    const bool several_nodes = comm_team_size(COMM_TEAM_NODE) < comm_num_locales();
    for (uint32_t i = 0; i < COUNT_OF(teams) && teams[i] != COMM_TEAM_NONE; i++) {
        uint32_t turn = 1000 * (i + 1);
        if (several_nodes) {
            try_sizes(teams[i], turn);
        } else {
            try_count(teams[i], 5000, &turn);
        }
        REQUIRE_OK(comm_team_free(teams[i]));
    }
}
END_TEST

START_TEST(every_variant_works_on_long_buffers) {
    for (uint32_t i = 0; i < CALLS * ORIGINS * 2; i++) {
        const enum origin origin = (enum origin)(i / 2 % ORIGINS);
        if (trials_have(origin)) {
            trial_run((struct trial){.team = COMM_TEAM_ALL,
                                     .call = (enum call)(i / 2 / ORIGINS),
                                     .count = 9001,
                                     .seed = i,
                                     .origin = origin,
                                     .in_place = i % 2 == 0});
        }
    }
}
END_TEST

START_TEST(elements_of_any_size_are_moved) {
    struct triple {
        char letters[3];
    } own[MOST_MEMBERS], all[MOST_MEMBERS];
    for (int rank = 0; rank < comm_num_locales(); rank++) {
        own[rank] = (struct triple){{(char)comm_here(), (char)rank, 'x'}};
    }
    REQUIRE_OK(comm_all_to_all(COMM_TEAM_ALL, all, own, 1, 0));
    for (int rank = 0; rank < comm_num_locales(); rank++) {
        ck_assert_mem_eq(&all[rank], ((char[]){(char)rank, (char)comm_here(), 'x'}), 3);
    }
    REQUIRE_OK(comm_all_gather(COMM_TEAM_ALL, all, own, 1, 0));
    for (int rank = 0; rank < comm_num_locales(); rank++) {
        ck_assert_mem_eq(&all[rank], ((char[]){(char)rank, 0, 'x'}), 3);
    }
}
END_TEST

START_TEST(no_elements_need_no_buffers) {
    double *const none = NULL;
    const size_t counts[MOST_MEMBERS] = {0};
    REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, none, 0, 0, 0));
    REQUIRE_OK(comm_all_reduce(COMM_TEAM_ALL, none, none, 0, COMM_SUM, 0));
    REQUIRE_OK(comm_exclusive_scan(COMM_TEAM_ALL, none, none, 0, COMM_MIN, 0));
    REQUIRE_OK(comm_all_to_all_counts(COMM_TEAM_ALL, none, counts, none, counts, 0));
    const double one = 1;
    double sum = 0;
    REQUIRE_OK(comm_reduce(COMM_TEAM_ALL, comm_here() == 0 ? &sum : none, &one, 1, COMM_SUM, 0, 0));
    ck_assert_double_eq(sum, comm_here() == 0 ? comm_num_locales() : 0);
}
END_TEST

void suite_sizes(void) {
    harness_run_together(every_call_works_at_every_size_on_the_whole_job);
    harness_run_together(every_call_works_where_nodes_have_unequal_shares);
    harness_run_together(every_variant_works_on_long_buffers);
    harness_run_together(elements_of_any_size_are_moved);
    harness_run_together(no_elements_need_no_buffers);
}
