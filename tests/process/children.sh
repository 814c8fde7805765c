#!/bin/bash
# fork, system and popen in the middle of a job.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_program tests/process/children
# A child of fork has lost the threads whose memory a leak check would find.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
for placement in alone node:2 nodes:2x1; do
    passes $placement children_of_fork_are_refused_and_harm_nothing
done
passes COMM_NETWORK_PATH=rma COMM_REPORT=on node:2 children_of_fork_are_refused_and_harm_nothing
passes nodes:2x2 system_and_popen_harm_nothing
passes node:2 a_command_cannot_join_in_its_parents_place
finish
