/* Global pointers. */
#include "suites.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

START_TEST(plain_and_global_pointers_convert_both_ways) {
    const struct ends ends = ends_shared_by(comm_here());
    for (size_t i = 0; i < ends.count; i++) {
        unsigned char *plain = end_arena(ends.at[i]);
        unsigned char *global = comm_global(plain);
        ck_assert_ptr_ne(global, plain);
        ck_assert_ptr_eq(comm_on(plain, comm_here()), global);
        ck_assert_ptr_eq(comm_local(global), plain);
        ck_assert_ptr_eq(comm_global(plain + ARENA_BYTES - 1), global + ARENA_BYTES - 1);
        ck_assert_ptr_eq(comm_local(global + ARENA_BYTES - 1), plain + ARENA_BYTES - 1);
        ck_assert_int_eq(comm_locale_of(plain), comm_here());
        ck_assert_int_eq(comm_locale_of(global), comm_here());
    }
}
END_TEST

START_TEST(twins_are_the_same_on_every_locale) {
    const struct ends ends = ends_shared_by(comm_here());
    for (size_t i = 0; i < ends.count; i++) {
        unsigned char *plain = end_arena(ends.at[i]);
        for (int locale = 0; locale < comm_num_locales(); locale++) {
            unsigned char *twin = comm_on(plain, locale);
            ck_assert_ptr_eq(job_broadcast_pointer(comm_global(plain), locale), twin);
            ck_assert_ptr_eq(comm_on(comm_on(plain, job_next()), locale), twin);
            ck_assert_ptr_eq(comm_on(plain + 12345, locale), twin + 12345);
            ck_assert_int_eq(comm_locale_of(twin + 12345), locale);
        }
    }
}
END_TEST

START_TEST(mapped_memory_has_a_local_address_and_other_nodes_have_none) {
    const size_t bytes = 100;
    const struct ends own = ends_shared_by(comm_here());
    for (size_t i = 0; i < own.count; i++) {
        buffer_fill(end_arena(own.at[i]), bytes, (uint64_t)comm_here(), own.at[i].where);
    }
    BARRIER();
    const struct end near = end_private(comm_here(), COMM_HOST);
    const struct ends ends = ends_on_each_route(comm_here());
    for (size_t i = 0; i < ends.count; i++) {
        end_describe(near, ends.at[i]);
        const unsigned char *local = comm_local(end_pointer(ends.at[i]));
        if (strcmp(end_route(near, ends.at[i]), "network") == 0) {
            ck_assert_ptr_null(local);
        } else {
            REQUIRE(local, "mapped memory has no local address");
            EXPECT_BUFFER(local, bytes, (uint64_t)ends.at[i].locale, ends.at[i].where);
        }
    }
}
END_TEST

struct link {
    int owner;
    struct link *next;
};

START_TEST(stored_pointers_make_a_list_across_locales) {
    struct link *own = comm_alloc_local(1, sizeof *own, COMM_HOST);
    REQUIRE(own, "comm_alloc_local failed");
    own->owner = comm_here();
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        struct link *link = job_broadcast_pointer(comm_global(own), locale);
        own->next = locale == job_next() ? link : own->next;
    }
    BARRIER();
    struct link *link = comm_global(own);
    for (int step = 0; step < comm_num_locales(); step++) {
        int owner = -1;
        ck_assert_int_eq(comm_copy(&owner, &link->owner, 1, 0), COMM_OK);
        ck_assert_int_eq(owner, (comm_here() + step) % comm_num_locales());
        ck_assert_int_eq(comm_locale_of(link), owner);
        ck_assert_int_eq(comm_copy(&link, &link->next, 1, 0), COMM_OK);
    }
    ck_assert_ptr_eq(link, comm_global(own));
    BARRIER();
    ck_assert_int_eq(comm_free(own), COMM_OK);
}
END_TEST

START_TEST(global_pointers_subtract_and_compare) {
    double *plain = job_allocate(10 * sizeof *plain, COMM_HOST);
    const double *first = comm_on(plain, job_next());
    const double *last = comm_on(plain + 9, job_next());
    ck_assert_int_eq(last - first, 9);
    ck_assert(first < last);
    ck_assert_int_eq(comm_free(plain), COMM_OK);
}
END_TEST

/* The fault must neither leave a core file nor reach the handlers of UCX or a sanitizer. */
static int dereference(void *pointer) {
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(SIGSEGV, SIG_DFL);
    (void)signal(SIGBUS, SIG_DFL);
    return *(volatile unsigned char *)pointer;
}

START_TEST(dereferencing_a_global_pointer_faults) {
    const struct end own = {comm_here(), BACKING_ALLOCATED, COMM_HOST, false};
    const int status = system_run_in_child(dereference, end_pointer(own));
    ck_assert(WIFSIGNALED(status));
    ck_assert(WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGBUS);
}
END_TEST

void suite_addresses(void) {
    harness_run_together(plain_and_global_pointers_convert_both_ways);
    harness_run_together(twins_are_the_same_on_every_locale);
    harness_run_together(mapped_memory_has_a_local_address_and_other_nodes_have_none);
    harness_run_together(stored_pointers_make_a_list_across_locales);
    harness_run_together(global_pointers_subtract_and_compare);
    harness_run_together(dereferencing_a_global_pointer_faults);
}
