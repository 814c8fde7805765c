#!/bin/bash
# With GPU memory on the stand-in runtime: signals, many rounds, and exits.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_standin
use_program tests/process/threads
passes TEST_ROUNDS=1 node:2 a_profiling_signal_breaks_nothing

use_program tests/process/capacity
passes TEST_GPU=1 TEST_COUNT=300 node:2 rounds_keep_memory_and_descriptors_flat
passes TEST_GPU=1 TEST_COUNT=2000 node:2 many_local_allocations_may_be_live
passes TEST_GPU=1 TEST_COUNT=200 node:2 many_buffers_may_be_exposed_and_all_reached

use_program tests/process/endings
passes node:2 an_exit_handler_may_finalize_with_calls_on_a_stream
export TEST_JOB_TIMEOUT=60
expect_failed_finalize
ends_with 1 'last words' alone exit_leaves_a_wait_on_a_stream
ends_with 1 '2 of its calls on streams cannot end' node:2 exit_leaves_a_wait_on_a_stream
ends_with 1 '1 of its calls on streams cannot end' nodes:2x1 exit_leaves_a_barrier_on_a_stream
use_program tests/process/spare_cores
passes COMM_COPY_THREADS=4 TEST_PORTERS=3 node:2 long_copies_of_pageable_memory_are_exact
finish
