/* TCP locks no memory, so this program refuses to register any, as an RDMA card does past
 * ulimit -l. */
#include "../support/job.h"
#include "workload.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <ucp/api/ucp.h>

ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                         ucp_mem_h *memh_p) {
    (void)context;
    (void)params;
    (void)memh_p;
    return UCS_ERR_IO_ERROR;
}

/* Only a privileged process could lift the limit. Sanitizers call this before they are ready. */
__attribute__((no_sanitize("address", "thread"))) int getrlimit(__rlimit_resource_t resource,
                                                                struct rlimit *rlimits) {
    if (resource == RLIMIT_MEMLOCK && getenv("TEST_UNLIMITED") != NULL) {
        *rlimits = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
        return 0;
    }
    return prlimit(0, resource, NULL, rlimits);
}

START_TEST(copies_go_by_messages) {
    job_start(2);
    workload_run();
    REQUIRE_OK(comm_finalize());
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {copies_go_by_messages};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
