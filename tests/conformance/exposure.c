/* comm_expose, comm_expose_symmetric and comm_unexpose. */
#include "ring.h"
#include "suites.h"

#include <stdlib.h>

START_TEST(memory_may_be_exposed_released_and_exposed_again) {
    static const size_t SIZES[] = {1, 70001, 100, 2 * MIB + 1, 70001};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
            unsigned char *own = buffer_new(SIZES[i], 0, where);
            ck_assert_int_eq(comm_expose(own, SIZES[i]), COMM_OK);
            ring_exchange(ring_next_pointer(own), own, SIZES[i], where);
            ck_assert_int_eq(comm_unexpose(i % 2 ? own : comm_global(own)), COMM_OK);
            buffer_free(own, where);
        }
    }
}
END_TEST

START_TEST(the_stack_may_be_exposed) {
    unsigned char own[100] = {0};
    unsigned char *global = comm_expose_symmetric(own, sizeof own);
    ck_assert_ptr_eq(global, comm_global(own));
    ring_exchange(comm_on(global, job_next()), own, sizeof own, COMM_HOST);
    ck_assert_int_eq(comm_unexpose(global), COMM_OK);
}
END_TEST

START_TEST(adjacent_parts_of_one_buffer_are_exposed_apart) {
    const size_t bytes = 1001;
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        unsigned char *whole = buffer_new(3 * bytes, 5, where);
        unsigned char *second = whole + bytes;
        unsigned char *third = second + bytes;
        ck_assert_int_eq(comm_expose(second, bytes), COMM_OK);
        ck_assert_int_eq(comm_expose(third, bytes), COMM_OK);
        unsigned char *next_third = ring_next_pointer(third);
        ring_exchange(next_third, third, bytes, where);
        ring_exchange(ring_next_pointer(second), second, bytes, where);
        ck_assert_int_eq(comm_unexpose(second), COMM_OK);
        ring_exchange(next_third, third, bytes, where);
        ck_assert_int_eq(comm_unexpose(third), COMM_OK);
        EXPECT_BUFFER(whole, bytes, 5, where);
        buffer_free(whole, where);
    }
}
END_TEST

START_TEST(an_empty_range_may_be_exposed) {
    char byte = 0;
    ck_assert_int_eq(comm_expose(&byte, 0), COMM_OK);
    ck_assert_int_eq(comm_unexpose(&byte), COMM_OK);
    void *global = comm_expose_symmetric(NULL, 0);
    ck_assert_ptr_nonnull(global);
    ck_assert_int_eq(comm_locale_of(global), comm_here());
    ck_assert_int_eq(comm_unexpose(global), COMM_OK);
}
END_TEST

/* Locale 0 has nothing, and the last locale has more than the smallest region holds. */
static size_t share_bytes(int locale) {
    return locale > 0 && locale == comm_num_locales() - 1 ? 17 * MIB : 1000 * (size_t)locale;
}

static void expect_unequal_shares(comm_memory_t where) {
    const size_t tail = 500;
    const size_t bytes = share_bytes(comm_here());
    unsigned char *own = bytes ? buffer_new(bytes, 0, where) : NULL;
    if (own) {
        buffer_fill(own + bytes - tail, tail, (uint64_t)comm_here(), where);
    }
    unsigned char *global = comm_expose_symmetric(own, bytes);
    ck_assert_ptr_nonnull(global);
    unsigned char *seen = system_allocate(tail);
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        const unsigned char *end = comm_on(global, locale) + share_bytes(locale);
        EXPECT_ERROR(comm_copy(seen, end, 1, 0), COMM_ERR_BOUNDS);
        if (share_bytes(locale) > 0) {
            ck_assert_int_eq(comm_copy(seen, end - tail, tail, 0), COMM_OK);
            EXPECT_PATTERN(seen, tail, (uint64_t)locale);
        }
    }
    free(seen);
    ck_assert_int_eq(comm_unexpose(global), COMM_OK);
    if (own) {
        buffer_free(own, where);
    }
}

START_TEST(symmetric_shares_may_be_unequal_or_empty) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        expect_unequal_shares(where);
    }
}
END_TEST

START_TEST(unexposed_memory_is_out_of_reach) {
    const size_t bytes = 100;
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        unsigned char *own = buffer_new(bytes, 0, where);
        ck_assert_int_eq(comm_expose(own, bytes), COMM_OK);
        unsigned char *next = ring_next_pointer(own);
        ring_exchange(next, own, bytes, where);
        ck_assert_int_eq(comm_unexpose(own), COMM_OK);
        buffer_fill(own, bytes, 1, where);
        BARRIER();
        unsigned char *data = pattern_new(bytes, 2);
        EXPECT_ERROR(comm_copy(next, data, bytes, 0), COMM_ERR_BOUNDS);
        free(data);
        BARRIER();
        EXPECT_BUFFER(own, bytes, 1, where);
        buffer_free(own, where);
    }
}
END_TEST

START_TEST(ten_thousand_buffers_may_be_exposed) {
    static uint64_t words[10000];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        REQUIRE_OK(comm_expose(&words[i], sizeof *words));
    }
    for (size_t i = 0; i < COUNT_OF(words); i += COUNT_OF(words) / 3) {
        ring_exchange(ring_next_pointer(&words[i]), (unsigned char *)&words[i], sizeof *words,
                      COMM_HOST);
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        REQUIRE(comm_local(comm_global(&words[i])) == &words[i], "exposure %zu is misplaced", i);
        REQUIRE_OK(comm_unexpose(&words[i]));
    }
}
END_TEST

void suite_exposure(void) {
    harness_run_together(memory_may_be_exposed_released_and_exposed_again);
    harness_run_together(the_stack_may_be_exposed);
    harness_run_together(adjacent_parts_of_one_buffer_are_exposed_apart);
    harness_run_together(an_empty_range_may_be_exposed);
    harness_run_together(symmetric_shares_may_be_unequal_or_empty);
    harness_run_together(unexposed_memory_is_out_of_reach);
    harness_run_together(ten_thousand_buffers_may_be_exposed);
}
