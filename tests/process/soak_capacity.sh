#!/bin/bash
# A hundred thousand rounds, a million allocations and ten thousand exposures.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

export TEST_TIMEOUT=1800 TEST_JOB_TIMEOUT=1800
use_program tests/process/capacity
passes node:2 rounds_keep_memory_and_descriptors_flat
passes COMM_NETWORK_PATH=rma nodes:2x1 rounds_keep_memory_and_descriptors_flat
passes node:2 many_symmetric_allocations_may_be_live
passes COMM_NETWORK_PATH=rma nodes:2x2 many_buffers_may_be_exposed_and_all_reached
passes node:2 an_exposure_past_the_limit_is_refused

use_standin
passes TEST_GPU=1 node:2 rounds_keep_memory_and_descriptors_flat
passes TEST_GPU=1 node:2 many_local_allocations_may_be_live
passes TEST_GPU=1 node:2 many_buffers_may_be_exposed_and_all_reached
finish
