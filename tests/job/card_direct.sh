#!/bin/bash
# A real GPU's addresses handed to UCX, if that was built for it.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
start alone --find-gpu
export COMM_GPU_DIRECT=on COMM_SHARED_MEMORY=0
use_program tests/job/gpu
start node:2 ucx_is_given_gpu_memory
for suite in conformance shapes fine; do
    use_program "tests/$suite/$suite"
    passes node:2 --require-gpu
done
finish
