#include "harness.h"

int main(int argc, char *argv[]) {
    static const struct workload *const lists[] = {
        collective_workloads,
        common_workloads,
        fetch_add_workloads,
        mix_workloads,
        random_workloads,
        strided_workloads,
#ifndef BENCH_OSHMEM
        ping_pong_workloads,
        table_workloads,
#ifndef BENCH_MPI
        cached_workloads,
        thread_workloads,
#endif
#endif
        NULL,
    };
    return harness_main(argc, argv, lists, NULL, 2);
}
