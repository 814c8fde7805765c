#!/bin/bash
# A real GPU that the program first touches after comm_init.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
start alone --find-gpu
use_program tests/job/gpu
passes node:2 a_gpu_first_touched_after_init_is_recognised
finish
