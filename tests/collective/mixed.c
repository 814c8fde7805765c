/* Long series of calls. */
#include "suites.h"

START_TEST(mixed_collectives_follow_each_other) {
    const comm_team_t teams[] = {COMM_TEAM_ALL, COMM_TEAM_NODE, team_scrambled()};
    const uint32_t calls = (uint32_t)system_number("TEST_CALLS", 10000);
    unsigned state = (unsigned)system_number("TEST_SEED", 1);
    for (uint32_t i = 0; i < calls; i++) {
        const comm_team_t team = teams[(size_t)rand_r(&state) % COUNT_OF(teams)];
        const enum call call = (enum call)(rand_r(&state) % (CALLS + 1));
        const int most = rand_r(&state) % 50 == 0 ? 10000 : 100;
        const size_t count = (size_t)(rand_r(&state) % most);
        if (team != COMM_TEAM_NONE && call == CALLS) {
            REQUIRE_OK(comm_barrier(team));
        } else if (team != COMM_TEAM_NONE) {
            trial_run((struct trial){
                .team = team,
                .call = call,
                .count = count,
                .seed = i,
                .origin = count > 100 ? ORIGIN_MIXED : ORIGIN_MALLOC,
                .in_place = i % 3 == 0,
                .flags = (i + (uint32_t)comm_here()) % 7 == 0 ? COMM_NONBLOCKING : 0});
        }
    }
    REQUIRE_OK(comm_team_free(teams[2]));
}
END_TEST

/* There are more of them than a locale has handles, and the last locale starts late. */
START_TEST(thousands_may_be_started_before_any_is_waited_for) {
    const size_t calls = (size_t)system_number("TEST_CALLS", 10000);
    const size_t size = (size_t)comm_num_locales();
    size_t *const words = system_allocate(calls * sizeof *words);
    comm_status_t *const handles = system_allocate(calls * sizeof *handles);
    system_sleep(job_next() == 0 ? 0.02 : 0);
    for (size_t i = 0; i < calls; i++) {
        words[i] = i + (size_t)comm_here();
        handles[i] = i % 3 == 0 ? comm_all_reduce(COMM_TEAM_ALL, &words[i], &words[i], 1, COMM_MAX,
                                                  COMM_NONBLOCKING)
                     : i % 3 == 1 ? comm_broadcast(COMM_TEAM_ALL, &words[i], 1, (int)(i % size),
                                                   COMM_NONBLOCKING)
                                  : comm_barrier_start(COMM_TEAM_ALL);
    }
    REQUIRE_OK(comm_wait_all(handles, calls));
    for (size_t i = 0; i < calls; i++) {
        const size_t origins[] = {size - 1, i % size, (size_t)comm_here()};
        REQUIRE(words[i] == i + origins[i % 3], "call %zu gave %zu", i, words[i]);
    }
    free(handles);
    free(words);
}
END_TEST

/* The root needs no answer, so only the library's windows hold it back. */
START_TEST(a_root_cannot_run_ahead_without_bound) {
    uint64_t words[1000] = {0};
    const size_t before = system_memory("RssAnon");
    if (comm_here() == comm_num_locales() - 1) {
        system_sleep(0.1);
        REQUIRE(ALLOCATOR_HOARDS || system_memory("RssAnon") < before + 2 * MIB,
                "unread broadcasts have piled up");
    }
    for (uint64_t round = 1; round <= 600; round++) {
        const size_t count = round % 100 < 50 ? COUNT_OF(words) : 1;
        words[count - 1] = comm_here() == 0 ? round : 0;
        REQUIRE_OK(comm_broadcast(COMM_TEAM_ALL, words, count, 0, 0));
        REQUIRE(words[count - 1] == round, "round %" PRIu64 " is wrong", round);
    }
}
END_TEST

void suite_mixed(void) {
    harness_run_together(mixed_collectives_follow_each_other);
    harness_run_together(thousands_may_be_started_before_any_is_waited_for);
    harness_run_together(a_root_cannot_run_ahead_without_bound);
}
