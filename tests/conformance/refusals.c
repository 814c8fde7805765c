/* Bad input gives its error and one line, writes nothing, and leaves the job running. */
#include "ring.h"
#include "suites.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t *shared_word(int locale) {
    return (uint64_t *)end_pointer((struct end){locale, BACKING_ALLOCATED, COMM_HOST, false});
}

static uint64_t *own_word(void) {
    return comm_local(shared_word(comm_here()));
}

/* `body` gets a word of its own and one of the next locale, neither of which may change. */
static void expect_nothing_written(void (*body)(uint64_t *near, uint64_t *far)) {
    uint64_t near = 1;
    *own_word() = 2;
    BARRIER();
    body(&near, shared_word(job_next()));
    BARRIER();
    ck_assert_uint_eq(near, 1);
    ck_assert_uint_eq(*own_word(), 2);
}

static void pass_null(uint64_t *near, uint64_t *far) {
    uint64_t *null = NULL;
    EXPECT_ERROR(comm_copy(null, near, 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(near, null, 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(null, far, 1, COMM_NONBLOCKING), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(far, null, 1, COMM_UNORDERED), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(comm_on(null, 0), near, 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(near, comm_global(null), 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_NOTHING(comm_route(null, far));
}

START_TEST(null_pointers_are_refused) {
    expect_nothing_written(pass_null);
    comm_status_t status = COMM_OK;
    size_t index = 0;
    EXPECT_ERROR(comm_wait_all(NULL, 1), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_wait_any(NULL, 1, &index), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_wait_any(&status, 1, NULL), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_expose(NULL, 8), COMM_ERR_ARGUMENT);
    EXPECT_NOTHING(comm_counter(NULL));
}
END_TEST

static void pass_bad_locales(uint64_t *near, uint64_t *far) {
    /* A global pointer has 20 bits for the locale, so 2^20 could pass for 0. */
    const int locales[] = {-1, comm_num_locales(), 1 << 20, INT_MAX, INT_MIN};
    for (size_t i = 0; i < COUNT_OF(locales); i++) {
        EXPECT_ERROR(comm_copy(comm_on(own_word(), locales[i]), near, 1, 0), COMM_ERR_LOCALE);
        EXPECT_ERROR(comm_copy(near, comm_on(far, locales[i]) + 100, 1, 0), COMM_ERR_LOCALE);
        EXPECT_ERROR(comm_node_of(locales[i]), COMM_ERR_LOCALE);
        EXPECT_ERROR(comm_locale_of(comm_on(far, locales[i])), ANY_ERROR);
        EXPECT_NOTHING(comm_route(near, comm_on(far, locales[i])));
    }
}

START_TEST(locales_out_of_range_are_refused) {
    expect_nothing_written(pass_bad_locales);
}
END_TEST

static void pass_unshared_memory(uint64_t *near, uint64_t *far) {
    uint64_t *local = comm_alloc_local(1, sizeof *local, COMM_HOST);
    EXPECT_ERROR(comm_copy(comm_on(near, job_next()), far, 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(comm_global(near), far, 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(near, comm_on(local, job_next()), 1, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_copy(near, comm_on(comm_global(local), 0), 1, 0), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_free(local), COMM_OK);
}

START_TEST(memory_without_a_twin_is_refused) {
    expect_nothing_written(pass_unshared_memory);
}
END_TEST

static void pass_huge_counts(uint64_t *near, uint64_t *far) {
    /* In bytes, these wrap round to 0, to 8 and to nearly all of memory. */
    const size_t counts[] = {SIZE_MAX / 8 + 1, SIZE_MAX / 8 + 2, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        EXPECT_ERROR(comm_copy(far, near, counts[i], 0), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_copy(near, own_word(), counts[i], 0), COMM_ERR_ARGUMENT);
        EXPECT_NOTHING(comm_alloc(counts[i], 8, COMM_HOST));
        EXPECT_NOTHING(comm_alloc_local(counts[i], 8, COMM_HOST));
    }
    EXPECT_ERROR(comm_copy_bytes(far, near, SIZE_MAX, 0), ANY_ERROR);
    EXPECT_ERROR(comm_copy_bytes(near, own_word(), SIZE_MAX, 0), ANY_ERROR);
    EXPECT_ERROR(comm_expose(near, SIZE_MAX), ANY_ERROR);
    EXPECT_NOTHING(comm_alloc(SIZE_MAX, 1, COMM_HOST));
    EXPECT_NOTHING(comm_alloc_local(SIZE_MAX, 1, COMM_HOST));
}

START_TEST(counts_that_overflow_are_refused) {
    expect_nothing_written(pass_huge_counts);
}
END_TEST

static void pass_bad_flags(uint64_t *near, uint64_t *far) {
    const comm_flags_t flags[] = {COMM_CACHED | COMM_UNCACHED, UINT32_C(1) << 31,
                                  COMM_NONBLOCKING | UINT32_C(1) << 24, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        EXPECT_ERROR(comm_copy(far, near, 1, flags[i]), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_copy(near, own_word(), 1, flags[i]), COMM_ERR_ARGUMENT);
    }
}

START_TEST(unknown_flags_are_refused) {
    expect_nothing_written(pass_bad_flags);
}
END_TEST

static void overrun(unsigned char *far, size_t far_bytes, unsigned char *near) {
    unsigned char *end = far + far_bytes;
    EXPECT_ERROR(comm_copy(end, near, 1, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(end - 4, near, 8, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(near, end - 4, 8, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(far - 1, near, 8, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(far + 512 * GIB, near, 8, 0), COMM_ERR_BOUNDS);
    /* The first pieces of these lie within bounds, and must not be sent either. */
    EXPECT_ERROR(comm_copy(end - 3 * MIB, near, 3 * MIB + 1, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(near, end - 3 * MIB, 3 * MIB + 1, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(comm_on(far, 0), end - 4, 8, 0), COMM_ERR_BOUNDS);
    EXPECT_ERROR(comm_copy(end - 4, comm_on(far, 0), 8, 0), COMM_ERR_BOUNDS);

    capture_begin();
    const comm_status_t handle = comm_copy(end - 4, near, 8, COMM_NONBLOCKING);
    ck_assert_int_eq(comm_wait(handle), COMM_ERR_BOUNDS);
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
    ck_assert_int_eq(comm_test(handle), COMM_ERR_BOUNDS);

    capture_begin();
    const comm_status_t status = comm_copy(end - 4, near, 8, COMM_UNORDERED);
    ck_assert_int_eq(status == COMM_OK ? comm_fence() : status, COMM_ERR_BOUNDS);
    ck_assert_int_eq(capture_count(capture_end(), "\n"), 1);
}

static void overrun_every_route(unsigned char *own, size_t bytes, comm_memory_t where) {
    unsigned char *near = pattern_new(4 * MIB, 0);
    const uint64_t seed = (uint64_t)comm_here() + 1;
    buffer_fill(own, bytes, seed, where);
    BARRIER();
    for (int distance = 0; distance < 3; distance++) {
        overrun(comm_on(own, (comm_here() + distance) % comm_num_locales()), bytes, near);
    }
    BARRIER();
    EXPECT_BUFFER(own, bytes, seed, where);
    EXPECT_PATTERN(near, 4 * MIB, 0);
    free(near);
}

START_TEST(ranges_that_leave_an_allocation_are_refused) {
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        unsigned char *own = job_allocate(8 * MIB, where);
        overrun_every_route(own, 8 * MIB, where);
        unsigned char *next = comm_on(own, job_next());
        ck_assert_int_eq(comm_free(own), COMM_OK);
        /* The owner may not have dropped its twin yet, and it must not be attached again. */
        unsigned char byte = 0;
        EXPECT_ERROR(comm_copy(&byte, next, 1, 0), COMM_ERR_BOUNDS);
        BARRIER();
    }
}
END_TEST

START_TEST(ranges_that_leave_an_exposure_are_refused) {
    const size_t bytes = 3 * MIB + 5;
    const size_t guard = 64;
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        unsigned char *whole = buffer_new(bytes + 2 * guard, 0, where);
        unsigned char *own = whole + guard;
        buffer_fill(own + bytes, guard, 0, where);
        ck_assert_ptr_nonnull(comm_expose_symmetric(own, bytes));
        overrun_every_route(own, bytes, where);
        ck_assert_int_eq(comm_unexpose(own), COMM_OK);
        EXPECT_BUFFER(whole, guard, 0, where);
        EXPECT_BUFFER(own + bytes, guard, 0, where);
        buffer_free(whole, where);
    }
}
END_TEST

START_TEST(made_up_handles_are_refused) {
    const comm_status_t handles[] = {INT64_MAX, INT64_C(0x123456789abcdef)};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        EXPECT_ERROR(comm_wait(handles[i]), COMM_ERR_HANDLE);
        EXPECT_ERROR(comm_test(handles[i]), COMM_ERR_HANDLE);
        comm_status_t status = handles[i];
        EXPECT_ERROR(comm_wait_all(&status, 1), COMM_ERR_HANDLE);
        ck_assert_int_eq(status, COMM_ERR_HANDLE);
        status = handles[i];
        size_t index = 1;
        EXPECT_ERROR(comm_wait_any(&status, 1, &index), COMM_ERR_HANDLE);
        ck_assert_uint_eq(index, 0);
    }
}
END_TEST

START_TEST(unknown_teams_kinds_and_names_are_refused) {
    EXPECT_ERROR(comm_barrier(COMM_TEAM_NONE), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_barrier(1234), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_rank(1234), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_size(COMM_TEAM_NONE), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_locale(COMM_TEAM_ALL, -1), ANY_ERROR);
    EXPECT_ERROR(comm_team_locale(COMM_TEAM_NODE, comm_team_size(COMM_TEAM_NODE)), ANY_ERROR);
    EXPECT_NOTHING(comm_alloc(1, 1, 7));
    EXPECT_NOTHING(comm_alloc_local(1, 1, -1));
    EXPECT_NOTHING(comm_counter("no-such-counter"));
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "no-such-counter"));
}
END_TEST

START_TEST(releasing_the_wrong_memory_is_refused) {
    unsigned char exposed[64] = {0};
    unsigned char *local = comm_alloc_local(256, 1, COMM_HOST);
    ck_assert_int_eq(comm_expose(exposed + 16, 16), COMM_OK);
    EXPECT_ERROR(comm_expose(exposed + 16, 16), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_expose(exposed + 31, 2), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_expose(exposed, sizeof exposed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_free(exposed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_free(exposed + 16), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_free(local + 64), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_unexpose(local), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_unexpose(exposed + 17), COMM_ERR_ARGUMENT);

    ring_exchange(ring_next_pointer(local), local, 256, COMM_HOST);
    ring_exchange(ring_next_pointer(exposed + 16), exposed + 16, 16, COMM_HOST);
    ck_assert_int_eq(comm_free(local), COMM_OK);
    ck_assert_int_eq(comm_unexpose(exposed + 16), COMM_OK);
    EXPECT_ERROR(comm_free(local), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_unexpose(exposed + 16), COMM_ERR_ARGUMENT);
}
END_TEST

START_TEST(a_collective_refused_on_one_locale_fails_on_all) {
    static uint64_t word;
    const bool at_fault = comm_here() == comm_num_locales() - 1;
    EXPECT_NOTHING(comm_expose_symmetric(at_fault ? NULL : &word, sizeof word));
    EXPECT_NOTHING(comm_alloc(at_fault ? SIZE_MAX : 1, 8, COMM_HOST));
    ck_assert_ptr_nonnull(comm_expose_symmetric(&word, sizeof word));
    EXPECT_ERROR(comm_unexpose((char *)&word + at_fault), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_unexpose(&word), COMM_OK);
    char *const block = job_allocate(64, COMM_HOST);
    EXPECT_ERROR(comm_free(block + at_fault), COMM_ERR_ARGUMENT);
    ck_assert_int_eq(comm_expose(block + 8, 8), COMM_OK);
    ck_assert_int_eq(comm_unexpose(comm_global(block + 8)), COMM_OK);
    ck_assert_int_eq(comm_free(block), COMM_OK);
}
END_TEST

/* A slower locale may still hold the freed region when a faster one asks about it. */
START_TEST(a_use_after_free_leaves_no_stale_attachment) {
    for (uint64_t round = 1; round <= 20; round++) {
        uint64_t *const block = job_allocate(8 * MIB + round * 64 * KIB, COMM_HOST);
        uint64_t *const theirs = comm_on(block, job_next());
        REQUIRE_OK(comm_copy(theirs, &round, 1, 0));
        BARRIER();
        ck_assert_uint_eq(*block, round);
        REQUIRE_OK(comm_free(block));
        EXPECT_ERROR(comm_copy(theirs, &round, 1, 0), COMM_ERR_BOUNDS);
    }
}
END_TEST

START_TEST(allocations_that_cannot_be_backed_are_refused) {
    /* On most machines the first fits the address space, and only the memory is lacking. */
    const size_t sizes[] = {job_broadcast(2 * system_installed_memory(), 0) + 256 * GIB, GIB * GIB};
    for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            EXPECT_NOTHING(comm_alloc(sizes[i], 1, where));
            EXPECT_NOTHING(comm_alloc_local(sizes[i], 1, where));
        }
        unsigned char *own = job_allocate(100, where);
        ring_exchange(comm_on(own, job_next()), own, 100, where);
        ck_assert_int_eq(comm_free(own), COMM_OK);
    }
}
END_TEST

static void *expect_no_last_error(void *unused) {
    REQUIRE(comm_last_error()[0] == '\0', "a new thread has the error: %s", comm_last_error());
    return unused;
}

START_TEST(a_message_names_the_locale_the_caller_and_the_value) {
    char start[256];
    (void)snprintf(start, sizeof start, "communication: locale %d: %s:%d: ", comm_here(), __FILE__,
                   __LINE__ + 2);
    capture_begin();
    const int node = comm_node_of(987654);
    const char *message = capture_end();
    ck_assert_int_eq(node, COMM_ERR_LOCALE);
    ck_assert_msg(strstr(message, start) == message && strstr(message, "987654"), "%s", message);
    system_join_thread(system_start_thread(expect_no_last_error, NULL));
}
END_TEST

START_TEST(every_status_has_its_own_description) {
    for (comm_status_t status = 1; status >= COMM_ERR_UNSUPPORTED - 1; status--) {
        ck_assert_str_ne(comm_strerror(status), "");
        for (comm_status_t other = 1; other > status; other--) {
            ck_assert_str_ne(comm_strerror(status), comm_strerror(other));
        }
    }
}
END_TEST

void suite_refusals(void) {
    harness_run_together(null_pointers_are_refused);
    harness_run_together(locales_out_of_range_are_refused);
    harness_run_together(memory_without_a_twin_is_refused);
    harness_run_together(counts_that_overflow_are_refused);
    harness_run_together(unknown_flags_are_refused);
    harness_run_together(ranges_that_leave_an_allocation_are_refused);
    harness_run_together(ranges_that_leave_an_exposure_are_refused);
    harness_run_together(made_up_handles_are_refused);
    harness_run_together(unknown_teams_kinds_and_names_are_refused);
    harness_run_together(releasing_the_wrong_memory_is_refused);
    harness_run_together(a_collective_refused_on_one_locale_fails_on_all);
    harness_run_together(a_use_after_free_leaves_no_stale_attachment);
    harness_run_together(allocations_that_cannot_be_backed_are_refused);
    harness_run_together(a_message_names_the_locale_the_caller_and_the_value);
    harness_run_together(every_status_has_its_own_description);
}
