/* Memory that is in another's hands, on the stand-in. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#undef KIB
#undef MIB

#include "base/settings.h"
#include "base/util.h"
#include "memory/region.h"

#include <stdlib.h>
#include <string.h>

/* ---- A neighbour that is late to unmap ---- */

static void ignore_mapping(const struct region *region) {
    (void)region;
}

static void outlast_the_timeout(uint64_t global) {
    if (communication_address_locale(global) == 0) {
        system_sleep((double)cm_settings.timeout_ns / (double)SECOND + 2);
    }
}

static void map_on_a_slow_neighbour(const void *global) {
    static const struct mapping_watcher slow = {ignore_mapping, outlast_the_timeout};
    if (comm_here() == 1) {
        ck_assert_ptr_nonnull(comm_local(global));
        cm_mapping_watcher = &slow;
    }
    BARRIER();
}

START_TEST(a_free_that_times_out_keeps_the_memory) {
    job_start(2);
    unsigned char *const own = job_allocate(8 * MIB, COMM_HOST);
    pattern_fill(own, KIB, 1);
    map_on_a_slow_neighbour(comm_on(own, 0));
    const comm_status_t status = comm_free(own);
    if (comm_here() == 0) {
        ck_assert_int_eq(status, COMM_ERR_TIMEOUT);
        EXPECT_PATTERN(own, KIB, 1);
    }
    ck_assert_int_lt(comm_finalize(), 0);
}
END_TEST

START_TEST(an_unexpose_fails_if_the_memory_may_still_be_mapped) {
    job_start(2);
    ck_assert(test_gpu_open());
    unsigned char *const gpu = test_gpu_malloc(KIB);
    unsigned char host[8] = {0};
    REQUIRE_OK(comm_expose(gpu, KIB));
    REQUIRE_OK(comm_expose(host, sizeof host));
    REQUIRE_OK(comm_copy_bytes(job_broadcast_pointer(comm_global(host), 0), gpu, 1, 0));
    map_on_a_slow_neighbour(job_broadcast_pointer(comm_global(gpu), 0));
    if (comm_here() == 0) {
        EXPECT_ERROR(comm_unexpose(gpu), COMM_ERR_PEER_LOST);
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "do not free"));
        REQUIRE_OK(comm_unexpose(host));
    }
    ck_assert_int_lt(comm_finalize(), 0);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_free_that_times_out_keeps_the_memory,
                                  an_unexpose_fails_if_the_memory_may_still_be_mapped};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
