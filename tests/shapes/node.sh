#!/bin/bash
# Shapes on one locale and on one node, and a peer that is lost.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shapes/shapes
passes alone --no-gpu
passes node:3 --no-gpu
expect_failed_finalize
passes COMM_TIMEOUT=1 COMM_SHARED_MEMORY=0 node:3 --lose-peer
finish
