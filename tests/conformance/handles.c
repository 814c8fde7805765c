/* Handles. Any nonblocking copy may return 0 instead, so these tests read from every route. */
#include "suites.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEED = 77,
    GETS = 6,
    /* More than the library keeps pending, and more than it keeps in flight to one peer. */
    MANY = 5000,
    MANY_ON_A_GPU = 150
};

#define GET_BYTES (100 * KIB)

struct gets {
    comm_status_t handles[GETS];
    unsigned char data[GETS][GET_BYTES];
};

static void with_gets_from_every_route(void (*body)(struct gets *)) {
    struct gets *gets = system_allocate(sizeof *gets);
    const struct ends own = ends_shared_by(comm_here());
    for (size_t i = 0; i < own.count; i++) {
        buffer_fill(end_arena(own.at[i]), GET_BYTES, SEED, own.at[i].where);
    }
    BARRIER();
    const struct ends ends = ends_on_each_route(comm_here());
    for (size_t i = 0; i < ends.count; i++) {
        end_describe(end_private(comm_here(), COMM_HOST), ends.at[i]);
        memset(gets, 0, sizeof *gets);
        for (size_t get = 0; get < GETS; get++) {
            gets->handles[get] =
                comm_copy(gets->data[get], end_pointer(ends.at[i]), GET_BYTES, COMM_NONBLOCKING);
            ck_assert_int_ge(gets->handles[get], 0);
        }
        body(gets);
        for (size_t get = 0; get < GETS; get++) {
            EXPECT_PATTERN(gets->data[get], GET_BYTES, SEED);
        }
    }
    free(gets);
}

static void wait_twice_in_reverse(struct gets *gets) {
    for (size_t get = GETS; get-- > 0;) {
        REQUIRE_OK(comm_wait(gets->handles[get]));
        EXPECT_PATTERN(gets->data[get], GET_BYTES, SEED);
        REQUIRE_OK(comm_wait(gets->handles[get]));
        REQUIRE_OK(comm_test(gets->handles[get]));
    }
}

START_TEST(a_handle_may_be_waited_on_twice) {
    with_gets_from_every_route(wait_twice_in_reverse);
}
END_TEST

static void *wait_in_thread(void *gets) {
    wait_twice_in_reverse(gets);
    return NULL;
}

static void wait_in_two_threads(struct gets *gets) {
    const pthread_t first = system_start_thread(wait_in_thread, gets);
    const pthread_t second = system_start_thread(wait_in_thread, gets);
    system_join_thread(first);
    system_join_thread(second);
}

START_TEST(other_threads_may_wait_on_a_handle) {
    with_gets_from_every_route(wait_in_two_threads);
}
END_TEST

static void fence_then_test(struct gets *gets) {
    ck_assert_int_eq(comm_fence(), COMM_OK);
    for (size_t get = 0; get < GETS; get++) {
        ck_assert_int_eq(comm_test(gets->handles[get]), COMM_OK);
    }
}

START_TEST(a_fence_completes_every_handle) {
    with_gets_from_every_route(fence_then_test);
}
END_TEST

static void wait_all_among_errors(struct gets *gets) {
    comm_status_t statuses[GETS + 3] = {COMM_OK, COMM_ERR_GPU, COMM_ERR_BOUNDS};
    memcpy(statuses + 3, gets->handles, sizeof gets->handles);
    ck_assert_int_eq(comm_wait_all(statuses, COUNT_OF(statuses)), COMM_ERR_GPU);
    const comm_status_t results[GETS + 3] = {COMM_OK, COMM_ERR_GPU, COMM_ERR_BOUNDS};
    EXPECT_BYTES(statuses, results, sizeof results);
    ck_assert_int_eq(comm_wait_all(gets->handles, GETS), COMM_OK);
    EXPECT_ZEROS(gets->handles, sizeof gets->handles);
}

START_TEST(wait_all_stores_each_result_and_returns_the_first_error) {
    with_gets_from_every_route(wait_all_among_errors);
    ck_assert_int_eq(comm_wait_all(NULL, 0), COMM_OK);
}
END_TEST

static void wait_any_among_errors(struct gets *gets) {
    comm_status_t statuses[GETS + 2] = {[GETS] = COMM_ERR_BOUNDS, [GETS + 1] = COMM_OK};
    bool reported[GETS + 2] = {false};
    const size_t count = COUNT_OF(statuses);
    memcpy(statuses, gets->handles, sizeof gets->handles);
    size_t index = 0;
    for (size_t i = 0; i < count; i++) {
        const comm_status_t result = comm_wait_any(statuses, count, &index);
        REQUIRE(index < count && !reported[index], "entry %zu was reported", index);
        reported[index] = true;
        ck_assert_int_eq(result, index == GETS ? COMM_ERR_BOUNDS : COMM_OK);
        ck_assert_int_eq(statuses[index], COMM_REPORTED);
        if (index < GETS) {
            EXPECT_PATTERN(gets->data[index], GET_BYTES, SEED);
        }
    }
    ck_assert_int_eq(comm_wait_any(statuses, count, &index), COMM_OK);
    ck_assert_uint_eq(index, count);
    ck_assert_int_eq(comm_wait_all(statuses, count), COMM_OK);
}

START_TEST(wait_any_reports_each_entry_once) {
    with_gets_from_every_route(wait_any_among_errors);
    size_t index = 1;
    ck_assert_int_eq(comm_wait_any(NULL, 0, &index), COMM_OK);
    ck_assert_uint_eq(index, 0);
}
END_TEST

START_TEST(finished_statuses_pass_through) {
    for (comm_status_t status = COMM_OK; status >= COMM_ERR_UNSUPPORTED; status--) {
        ck_assert_int_eq(comm_wait(status), status);
        ck_assert_int_eq(comm_test(status), status);
    }
    ck_assert_int_eq(comm_wait(COMM_REPORTED), COMM_OK);
    ck_assert_int_eq(comm_fence(), COMM_OK);
}
END_TEST

static void put_many_words(struct end dst, size_t count) {
    static comm_status_t handles[MANY];
    static uint64_t words[MANY];
    const uint64_t seed = (uint64_t)dst.backing;
    pattern_fill(words, sizeof words, seed);
    end_describe(dst, end_private(0, COMM_HOST));
    for (size_t i = 0; i < count && comm_here() == 0; i++) {
        handles[i] = comm_copy((uint64_t *)end_pointer(dst) + i, &words[i], 1, COMM_NONBLOCKING);
        REQUIRE(handles[i] >= 0, "copy %zu gave %" PRId64, i, handles[i]);
    }
    /* Two thirds of the handles are dropped. The first ones are very old by now. */
    for (size_t i = 0; i < count && comm_here() == 0; i += 3) {
        REQUIRE_OK(comm_wait(handles[i]));
    }
    BARRIER();
    if (dst.locale == comm_here()) {
        EXPECT_BUFFER(end_arena(dst), count * sizeof *words, seed, dst.where);
    }
    BARRIER();
}

START_TEST(thousands_of_handles_may_be_pending_or_dropped) {
    const struct ends ends = ends_on_each_route(0);
    for (size_t i = 0; i < ends.count; i++) {
        put_many_words(ends.at[i], ends.at[i].where == COMM_GPU ? MANY_ON_A_GPU : MANY);
    }
}
END_TEST

void suite_handles(void) {
    harness_run_together(a_handle_may_be_waited_on_twice);
    harness_run_together(other_threads_may_wait_on_a_handle);
    harness_run_together(a_fence_completes_every_handle);
    harness_run_together(wait_all_stores_each_result_and_returns_the_first_error);
    harness_run_together(wait_any_reports_each_entry_once);
    harness_run_together(finished_statuses_pass_through);
    harness_run_together(thousands_of_handles_may_be_pending_or_dropped);
}
