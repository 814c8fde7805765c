#!/bin/bash
# Targets that are busy, asleep or stopped. Signals need both locales on one node.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/one_sided
passes node:2 the_target_sleeps
export COMM_SHARED_MEMORY=0
for path in messages rma; do
    export COMM_NETWORK_PATH=$path
    passes node:2 the_target_computes
    passes node:2 a_put_to_a_stopped_target_finishes_by_itself
    passes node:2 a_get_from_a_stopped_target_finishes_by_itself
done
finish
