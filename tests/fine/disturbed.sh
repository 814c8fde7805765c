#!/bin/bash
# Messages that are delayed and reordered.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/disturbed
passes COMM_SHARED_MEMORY=0 COMM_BUFFER_LIMIT=4MiB COMM_CACHE_SIZE=64KiB node:3 --no-gpu \
    delays unordered delivery aggregators contention signals model order
passes COMM_SHARED_MEMORY=0 node:3 --no-gpu unanswered
passes COMM_NETWORK_PATH=rma nodes:2x2 --no-gpu delays unanswered model
finish
