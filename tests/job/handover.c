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

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_free_that_times_out_keeps_the_memory};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
