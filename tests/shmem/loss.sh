#!/bin/bash
# OpenSHMEM's waits and tests notice a dead PE, even if the launcher lets the job go on.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shmem/endings
expect_failed_finalize
export LAUNCH_KEEP_SURVIVORS=1 TEST_JOB_TIMEOUT=30

# Such a launcher may hide the job's status.
for scenario in wait_for_lost:auto test_for_lost:auto test_for_lost:off; do
    status=0
    output=$(start "COMM_PEER_ERRORS=${scenario#*:}" node:2 "${scenario%:*}" 2>&1) || status=$?
    echo "$output"
    ((status != 77)) || skip_all "the launcher cannot keep survivors"
    grep -Eq 'PE 0: shmem_long_(wait_until_any|test): another locale is lost' <<<"$output" ||
        fail "$scenario did not report the loss"
done
finish
