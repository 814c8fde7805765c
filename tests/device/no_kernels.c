/* A program that uses GPU memory, but has no kernel that could call the library. */
#include "../support/job.h"
#include "../support/system.h"

#include <stdlib.h>

START_TEST(a_program_without_kernels_has_no_proxy) {
    uint64_t *word = job_allocate(sizeof *word, COMM_GPU);
    uint64_t seen = 0;
    REQUIRE_OK(comm_attach_gpu());
    REQUIRE_OK(comm_atomic_add(comm_on(word, job_next()), 7, NULL, 0));
    BARRIER();
    REQUIRE_OK(comm_copy(&seen, word, 1, 0));
    ck_assert_uint_eq(seen, 7);
    ck_assert_int_eq(system_threads_named("comm-proxy", NULL), 0);
    REQUIRE_OK(comm_free(word));
}
END_TEST

int main(void) {
    job_start(1);
    harness_run_together(a_program_without_kernels_has_no_proxy);
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
