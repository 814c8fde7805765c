#!/bin/bash
# Long copies and lanes that several threads share.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/process/spare_cores
passes COMM_COPY_THREADS=1 alone long_copies_are_exact
passes COMM_COPY_THREADS=4 TEST_PORTERS=3 COMM_SHARED_MEMORY=1 node:2 long_copies_are_exact
for shared in 0 1; do
    passes COMM_COPY_THREADS=3 TEST_PORTERS=2 COMM_SHARED_MEMORY=$shared node:2 \
        long_lanes_are_applied_once
done
passes COMM_COPY_THREADS=auto alone a_locale_on_one_core_copies_alone
cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
passes COMM_COPY_THREADS=auto TEST_PORTERS=$((cores > 5 ? 3 : cores > 2 ? cores - 2 : 0)) alone \
    long_copies_are_exact
finish
