#!/bin/bash
# Collectives of more than 2^31 elements. It needs about 9 GiB of memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/collective
export TEST_TIMEOUT=1200 TEST_JOB_TIMEOUT=1500
passes node:2 large
passes nodes:2x1 large
finish
