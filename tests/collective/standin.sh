#!/bin/bash
# Collectives on GPU buffers, on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/collective
use_standin
passes TEST_MOST_BYTES=1100000 node:3 --gpu sizes types pending refusals streams
passes TEST_MOST_BYTES=150000 nodes:2x2 --gpu sizes types streams
# Once a stream has had a gate, the CPU reduces for nonblocking calls.
passes TEST_MOST_BYTES=1100000 node:2 --gpu streams sizes
passes COMM_CHECK=on node:3 --gpu checked-streams
passes COMM_CHECK=on nodes:2x2 --gpu checked-streams
passes STANDIN_FAIL_COPY_BYTES=147 node:3 --gpu refusals
finish
