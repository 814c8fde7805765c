#!/bin/bash
# A job whose messages are delayed and reordered.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/unit/reordering
for path in messages rma; do
    passes COMM_SHARED_MEMORY=0 COMM_NETWORK_PATH=$path node:3 regions_come_and_go_under_reordering
done
finish
