/* Nonblocking collectives, and what collectives order. */
#include "suites.h"

#define QUEUED (2 * CALLS)

START_TEST(many_may_be_pending_and_teams_may_start_in_any_order) {
    const comm_team_t teams[] = {COMM_TEAM_ALL, team_scrambled()};
    static struct trial trials[2][QUEUED];
    comm_status_t handles[2][QUEUED] = {{0}};
    for (int turn = 0; turn < 2; turn++) {
        const int which = (turn + comm_here()) % 2;
        for (uint32_t i = 0; i < QUEUED && teams[which] != COMM_TEAM_NONE; i++) {
            trials[which][i] = (struct trial){.team = teams[which],
                                              .call = (enum call)(i % CALLS),
                                              .count = i % 2 == 0 ? 3 : 20000,
                                              .seed = i,
                                              .origin = ORIGIN_MIXED,
                                              .flags = COMM_NONBLOCKING};
            trial_prepare(&trials[which][i]);
            handles[which][i] = trial_call(&trials[which][i]);
            /* The counts are free on return. */
            memset(trials[which][i].src_counts, 0xff, sizeof trials[which][i].src_counts);
        }
    }
    /* A blocking one comes after them all. */
    BARRIER();
    for (int which = 0; which < 2; which++) {
        for (int i = QUEUED - 1; i >= 0 && teams[which] != COMM_TEAM_NONE; i--) {
            REQUIRE_OK(which == 0 ? comm_test(handles[which][i]) : comm_wait(handles[which][i]));
            trial_verify(&trials[which][i]);
        }
    }
    REQUIRE_OK(comm_team_free(teams[1]));
}
END_TEST

/* Locale 0 starts first, and does not call the library again until another has finished. */
START_TEST(a_collective_advances_while_its_caller_computes) {
    uint64_t *const words = job_allocate(2 * sizeof *words, COMM_HOST);
    const int last = comm_num_locales() - 1;
    struct trial trial = {.team = COMM_TEAM_ALL,
                          .call = CALL_ALL_REDUCE,
                          .count = 300000,
                          .origin = ORIGIN_MIXED,
                          .flags = comm_here() == 0 ? COMM_NONBLOCKING : 0};
    trial_prepare(&trial);
    if (comm_here() == last && last > 0) {
        system_await(&words[0], 1);
        system_sleep(0.01);
    }
    const comm_status_t handle = trial_call(&trial);
    const comm_status_t barrier = comm_barrier_start(COMM_TEAM_ALL);
    if (comm_here() == 0 && last > 0) {
        ck_assert_int_gt(handle, 0);
        ck_assert_int_gt(barrier, 0);
        /* The last locale waits for this signal, so neither of these may wait for it. */
        REQUIRE_OK(comm_fence());
        ck_assert_int_eq(comm_test(handle), handle);
        job_signal(&words[0], last, 1);
        system_await(&words[1], 1);
    }
    REQUIRE_OK(comm_wait(barrier));
    if (comm_here() == last) {
        job_signal(&words[1], 0, 1);
    }
    REQUIRE_OK(comm_wait(handle));
    trial_verify(&trial);
    REQUIRE_OK(comm_free(words));
}
END_TEST

static comm_status_t synchronise(int round) {
    int word = 0;
    return round % 2 == 0 ? comm_wait(comm_barrier_start(COMM_TEAM_ALL))
                          : comm_all_reduce(COMM_TEAM_ALL, &word, &word, 1, COMM_OR, 0);
}

START_TEST(barriers_and_blocking_collectives_release_and_acquire) {
    enum {
        WORDS = 100000
    };
    int *const shared = job_allocate((WORDS + 1) * sizeof *shared, COMM_HOST);
    int *const data = system_allocate(WORDS * sizeof *data);
    int *const next = comm_on(shared, job_next());
    for (int round = 1; round <= 10; round++) {
        int seen = 0;
        data[WORDS - 1] = round;
        REQUIRE(comm_copy(next + 1, data, WORDS, COMM_NONBLOCKING) >= 0, "a copy was refused");
        REQUIRE_OK(comm_copy(next, &round, 1, COMM_UNORDERED));
        REQUIRE_OK(synchronise(round));
        ck_assert_int_eq(shared[0], round);
        ck_assert_int_eq(shared[WORDS], round);
        REQUIRE_OK(comm_copy(&seen, comm_on(shared, job_previous()), 1, COMM_CACHED));
        ck_assert_int_eq(seen, round);
        REQUIRE_OK(synchronise(round + 1));
        /* Leaves a stale line for the next round to find. */
        REQUIRE_OK(comm_copy(&seen, comm_on(shared, job_previous()), 1, COMM_CACHED));
    }
    free(data);
    REQUIRE_OK(comm_free(shared));
}
END_TEST

START_TEST(freeing_a_team_completes_its_collectives) {
    static int sum;
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    sum = 1;
    system_sleep(comm_here() == 0 ? 0.01 : 0);
    const comm_status_t handle = comm_all_reduce(team, &sum, &sum, 1, COMM_SUM, COMM_NONBLOCKING);
    REQUIRE_OK(comm_team_free(team));
    ck_assert_int_eq(sum, comm_num_locales());
    REQUIRE_OK(comm_test(handle));
}
END_TEST

void suite_pending(void) {
    harness_run_together(many_may_be_pending_and_teams_may_start_in_any_order);
    harness_run_together(a_collective_advances_while_its_caller_computes);
    harness_run_together(barriers_and_blocking_collectives_release_and_acquire);
    harness_run_together(freeing_a_team_completes_its_collectives);
}
