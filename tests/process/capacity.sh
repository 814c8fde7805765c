#!/bin/bash
# Many rounds, many live allocations and exposures, and each limit.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_program tests/process/capacity
passes TEST_COUNT=2000 node:2 rounds_keep_memory_and_descriptors_flat
passes TEST_COUNT=1000 COMM_NETWORK_PATH=rma nodes:2x1 rounds_keep_memory_and_descriptors_flat
passes node:2 many_local_allocations_may_be_live
passes TEST_COUNT=20000 node:2 many_symmetric_allocations_may_be_live
passes COMM_SHARED_MEMORY=0 node:2 many_buffers_may_be_exposed_and_all_reached
passes alone an_exposure_past_the_limit_is_refused
passes node:2 locales_bytes_and_teams_past_their_limits_are_refused
finish
