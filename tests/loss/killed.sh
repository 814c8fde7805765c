#!/bin/bash
# A locale dies, or leaves without finalize. With 2x2, one survivor shares its node and two do not.
# shellcheck source=tests/loss/common.sh
. "${top_srcdir:?}/tests/loss/common.sh"

use_program tests/loss/loss
job_ends nodes:2x2 kill 3 busy put batch atomic barrier
job_ends node:3 return 1 busy get alloc

others_survive nodes:2x2 kill 3 busy "${one_sided[@]}" barrier
others_survive nodes:2x2 kill 0 awaited
# Only the victim's process tells these of its death.
others_survive node:3 kill 1 busy mapped-get spin wait alloc
others_survive forks:3 kill 2 awaiting
others_survive COMM_PEER_ERRORS=off forks:3 kill 1 awaited
others_survive forks:3 kill-beside-laggard 1 busy all-reduce
others_survive forks:3 return 1 busy get batch barrier
others_survive forks:3 exit 0 deserted put get batch polled-all-to-all
others_survive forks:4 kill 1 forsaken get

# Each of finalize's two barriers takes two letters. The victim dies before the second of either.
use_program tests/loss/parting
others_survive forks:4 kill 2 1
others_survive forks:4 kill 2 3
all_survive forks:3 fail 0 0
finish
