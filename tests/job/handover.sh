#!/bin/bash
# Memory that is in another's hands.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/handover
use_standin
bring_module
passes COMM_GPU_DIRECT=on node:3 ucx_is_given_only_the_locales_own_device_memory
expect_failed_finalize
passes COMM_TIMEOUT=1.5 node:2 a_free_that_times_out_keeps_the_memory
passes COMM_TIMEOUT=1.5 node:2 an_unexpose_fails_if_the_memory_may_still_be_mapped
finish
