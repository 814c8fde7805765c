#!/bin/bash
# The host's calls on the stand-in runtime, once they go through the mailbox.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export TEST_GUARDED=1
use_program tests/conformance/conformance
use_standin
passes COMM_SHARED_MEMORY=0 node:2 --require-gpu pairings overlap allocation
use_program tests/fine/fine
passes node:2 --require-gpu aggregators contention signals
use_program tests/shapes/shapes
passes COMM_SHARED_MEMORY=0 node:2 --require-gpu
finish
