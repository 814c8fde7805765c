/* The calls that layers such as OpenSHMEM need: conditions, polls and teams made by members. */
#include "../support/job.h"
#include "../support/system.h"

#include <stdlib.h>

struct awaited {
    const uint16_t *word;
    int times_held;
};

static int is_set(void *context) {
    struct awaited *const awaited = context;
    const int holds = __atomic_load_n(awaited->word, __ATOMIC_ACQUIRE) != 0;
    awaited->times_held += holds;
    return holds;
}

START_TEST(a_condition_is_asked_until_it_holds) {
    job_start(3);
    uint16_t *const words = job_allocate(2 * sizeof *words, COMM_HOST);
    const uint16_t one = 1;
    struct awaited awaited = {words, 0};
    system_sleep(0.02 * comm_here());
    REQUIRE_OK(comm_copy(comm_on(words, job_next()), &one, 1, COMM_UNORDERED));
    REQUIRE_OK(comm_wait_for(is_set, &awaited));
    ck_assert_int_eq(awaited.times_held, 1);

    awaited.word++;
    REQUIRE_OK(comm_copy(comm_on(words + 1, job_next()), &one, 1, COMM_UNORDERED));
    while (!is_set(&awaited)) {
        REQUIRE_OK(comm_poll());
    }
    ck_assert_int_eq(comm_wait_for(NULL, NULL), COMM_ERR_ARGUMENT);
}
END_TEST

static int exchange(const void *mine, void *all, size_t bytes_each, void *team) {
    REQUIRE(bytes_each <= COMM_TEAM_EXCHANGE_BYTES, "%zu bytes are exchanged", bytes_each);
    return (int)comm_all_gather(*(comm_team_t *)team, (char *)all, (const char *)mine, bytes_each,
                                0);
}

static int refuse(const void *mine, void *all, size_t bytes_each, void *context) {
    (void)mine, (void)all, (void)bytes_each, (void)context;
    return 7;
}

START_TEST(members_form_a_team_by_themselves) {
    comm_team_t helper = COMM_TEAM_NONE;
    comm_team_t team = COMM_TEAM_ALL;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, comm_here() > 0 ? 0 : -1, -comm_here(), &helper));
    if (helper == COMM_TEAM_NONE) {
        return;
    }
    const int rank = comm_team_rank(helper);
    const int size = comm_team_size(helper);
    ck_assert_int_eq(comm_team_form(size, size, exchange, &helper, &team), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_team_form(rank, size, NULL, NULL, &team), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_team_form(rank, size, refuse, NULL, &team), COMM_ERR_SYSTEM);
    ck_assert_int_eq(comm_team_form(0, size, exchange, &helper, &team), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(team, COMM_TEAM_NONE);

    REQUIRE_OK(comm_team_form(rank, size, exchange, &helper, &team));
    REQUIRE_OK(comm_team_free(helper));
    ck_assert_int_eq(comm_team_rank(team), rank);
    ck_assert_int_eq(comm_team_locale(team, 0), size);
    int sum = comm_here();
    REQUIRE_OK(comm_all_reduce(team, &sum, &sum, 1, COMM_SUM, 0));
    ck_assert_int_eq(sum, size * (size + 1) / 2);
    REQUIRE_OK(comm_team_free(team));
}
END_TEST

int main(void) {
    harness_run_together(a_condition_is_asked_until_it_holds);
    harness_run_together(members_form_a_team_by_themselves);
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
