#!/bin/bash
# A real GPU that the program first touches after comm_init, and long copies of pageable memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
start alone --find-gpu
use_program tests/job/gpu
passes node:2 a_gpu_first_touched_after_init_is_recognised
use_program tests/process/spare_cores
passes COMM_COPY_THREADS=1 alone long_copies_of_pageable_memory_are_exact
passes COMM_COPY_THREADS=4 TEST_PORTERS=3 node:2 long_copies_of_pageable_memory_are_exact
finish
