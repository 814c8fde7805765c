/* Starting and ending a job, well and badly. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "../support/traffic.h"

#include <stdlib.h>
#include <string.h>

static void expect_not_running(int *plain, int *global) {
    int word = 1;
    comm_status_t handle = 1;
    size_t index = 0;
    EXPECT_ERROR(comm_here(), COMM_ERR_STATE);
    EXPECT_ERROR(comm_num_locales(), COMM_ERR_STATE);
    EXPECT_ERROR(comm_node_of(0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_copy(&word, plain, 1, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_copy(&word, global, 1, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_copy(&word, comm_on(plain, 0), 1, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_wait(handle), COMM_ERR_STATE);
    EXPECT_ERROR(comm_test(handle), COMM_ERR_STATE);
    EXPECT_ERROR(comm_wait_any(&handle, 1, &index), COMM_ERR_STATE);
    handle = 1;
    EXPECT_ERROR(comm_wait_all(&handle, 1), COMM_ERR_STATE);
    EXPECT_ERROR(comm_fence(), COMM_ERR_STATE);
    EXPECT_ERROR(comm_order(), COMM_ERR_STATE);
    EXPECT_ERROR(comm_barrier(COMM_TEAM_ALL), COMM_ERR_STATE);
    EXPECT_ERROR(comm_team_rank(COMM_TEAM_NODE), COMM_ERR_STATE);
    EXPECT_ERROR(comm_team_size(COMM_TEAM_ALL), COMM_ERR_STATE);
    EXPECT_ERROR(comm_team_locale(COMM_TEAM_ALL, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_free(plain), COMM_ERR_STATE);
    EXPECT_ERROR(comm_expose(&word, sizeof word), COMM_ERR_STATE);
    EXPECT_ERROR(comm_unexpose(&word), COMM_ERR_STATE);
    EXPECT_ERROR(comm_locale_of(global), COMM_ERR_STATE);
    EXPECT_ERROR(comm_finalize(), COMM_ERR_STATE);
    EXPECT_NOTHING(comm_alloc(1, 1, COMM_HOST));
    EXPECT_NOTHING(comm_alloc_local(1, 1, COMM_HOST));
    EXPECT_NOTHING(comm_expose_symmetric(&word, sizeof word));
    EXPECT_NOTHING(comm_local(global));
    EXPECT_NOTHING(comm_route(&word, global));
    REQUIRE(word == 1, "a refused copy wrote");
}

START_TEST(calls_outside_the_job_are_refused) {
    int word = 2;
    expect_not_running(&word, comm_global(&word));

    job_start(1);
    int *symmetric = job_allocate(sizeof *symmetric, COMM_HOST);
    int *global = comm_on(symmetric, job_next());
    /* This teaches the inline path both addresses, which it must forget. */
    ck_assert_int_eq(comm_copy(&word, global, 1, 0), COMM_OK);
    ck_assert_int_eq(comm_copy(&word, symmetric, 1, 0), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);

    expect_not_running(symmetric, global);
    EXPECT_ERROR(comm_init(), COMM_ERR_STATE);
}
END_TEST

static void *nest(void *unused) {
    for (int i = 0; i < 100; i++) {
        REQUIRE_OK(comm_init());
        REQUIRE_OK(comm_finalize());
    }
    return unused;
}

START_TEST(init_and_finalize_nest) {
    job_start(1);
    ck_assert_int_eq(comm_init(), COMM_OK);
    /* Only the outermost pair is collective. */
    if (comm_here() == 0) {
        const pthread_t thread = system_start_thread(nest, NULL);
        nest(NULL);
        system_join_thread(thread);
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    EXPECT_ERROR(comm_here(), COMM_ERR_STATE);
}
END_TEST

START_TEST(finalize_completes_pending_copies_and_is_a_barrier) {
    const size_t bytes = 8 * MIB;
    job_start(2);
    const int previous = job_previous();
    unsigned char *inbox = system_allocate(bytes);
    unsigned char *data = pattern_new(bytes, (uint64_t)comm_here());
    ck_assert_ptr_nonnull(comm_expose_symmetric(inbox, bytes));
    if (comm_here() == 0) {
        system_sleep(0.1);
    }
    ck_assert_int_ge(comm_copy(comm_on(inbox, job_next()), data, bytes, COMM_NONBLOCKING), 0);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
    EXPECT_PATTERN(inbox, bytes, (uint64_t)previous);
    free(data);
    free(inbox);
}
END_TEST

static int use_the_library_in_a_child(void *global) {
    int word = 1;
    EXPECT_ERROR(comm_copy((int *)global, &word, 1, 0), COMM_ERR_STATE);
    EXPECT_ERROR(comm_barrier(COMM_TEAM_ALL), COMM_ERR_STATE);
    EXPECT_ERROR(comm_finalize(), COMM_ERR_STATE);
    return EXIT_SUCCESS;
}

START_TEST(a_child_of_fork_is_refused) {
    job_start(1);
    int *symmetric = job_allocate(sizeof *symmetric, COMM_HOST);
    int *global = comm_on(symmetric, job_next());
    int word = 0;
    ck_assert_int_eq(comm_copy(global, &word, 1, 0), COMM_OK);
    ck_assert_int_eq(system_run_in_child(use_the_library_in_a_child, global), 0);
    traffic_exchange();
    ck_assert_int_eq(*symmetric, 0);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(a_broken_launch_is_refused) {
    capture_begin();
    const comm_status_t status = comm_init();
    /* PMIx may have its own say, so the library's lines alone are counted. */
    const char *message = capture_end();
    ck_assert_int_lt(status, 0);
    ck_assert_int_eq(capture_count(message, "communication: "), 1);
    ck_assert_ptr_nonnull(strstr(message, "comm_init_with"));
    EXPECT_ERROR(comm_num_locales(), COMM_ERR_STATE);
}
END_TEST

START_TEST(the_job_is_one_locale) {
    job_start(1);
    ck_assert_int_eq(comm_num_locales(), 1);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

static int exchange_alone(const void *mine, void *all, size_t bytes_each, void *allowed) {
    REQUIRE(*(const bool *)allowed, "the exchange was used after comm_init_with");
    memcpy(all, mine, bytes_each);
    return 0;
}

static int fail_to_exchange(const void *mine, void *all, size_t bytes_each, void *context) {
    (void)mine;
    (void)all;
    (void)bytes_each;
    (void)context;
    return 1;
}

START_TEST(init_with_checks_its_arguments) {
    bool allowed = true;
    EXPECT_ERROR(comm_init_with(-1, 1, exchange_alone, &allowed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_init_with(1, 1, exchange_alone, &allowed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_init_with(0, 0, exchange_alone, &allowed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_init_with(0, INT32_MAX, exchange_alone, &allowed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_init_with(0, 2, NULL, NULL), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_init_with(0, 2, fail_to_exchange, NULL), ANY_ERROR);

    ck_assert_int_eq(comm_init_with(0, 1, exchange_alone, &allowed), COMM_OK);
    allowed = false;
    ck_assert_int_eq(comm_num_locales(), 1);
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

/* The tests below must end the job, as their script verifies. The other locales wait for ever. */
static void on_the_last_locale(void (*misbehave)(void)) {
    job_start(1);
    BARRIER();
    if (comm_here() == comm_num_locales() - 1) {
        misbehave();
    }
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}

static void call_abort(void) {
    comm_abort((int)system_number("TEST_EXIT_CODE", 0));
}

START_TEST(one_locale_aborts) {
    on_the_last_locale(call_abort);
}
END_TEST

static void make_an_error(void) {
    ck_assert_int_eq(comm_node_of(987654), COMM_ERR_LOCALE);
}

START_TEST(one_locale_makes_an_error) {
    on_the_last_locale(make_an_error);
}
END_TEST

static void fail_an_assertion(void) {
    ck_abort_msg("on purpose");
}

START_TEST(one_locale_fails) {
    on_the_last_locale(fail_an_assertion);
}
END_TEST

static void hang(void) {
    system_sleep(3600);
}

START_TEST(one_locale_hangs) {
    on_the_last_locale(hang);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {calls_outside_the_job_are_refused,
                                  init_and_finalize_nest,
                                  finalize_completes_pending_copies_and_is_a_barrier,
                                  a_child_of_fork_is_refused,
                                  a_broken_launch_is_refused,
                                  the_job_is_one_locale,
                                  init_with_checks_its_arguments,
                                  one_locale_aborts,
                                  one_locale_makes_an_error,
                                  one_locale_fails,
                                  one_locale_hangs};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
