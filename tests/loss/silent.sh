#!/bin/bash
# A locale is stopped, or its link is cut: for good, and for less than COMM_TIMEOUT.
# shellcheck source=tests/loss/common.sh
. "${top_srcdir:?}/tests/loss/common.sh"

use_program tests/loss/loss
all_survive COMM_TIMEOUT=2 node:3 stop 1 busy "${one_sided[@]}" all-reduce
# Some of these have never talked to the victim, and must first connect.
all_survive COMM_TIMEOUT=2 nodes:8x1 cut 5 late get
all_survive COMM_TIMEOUT=15 nodes:3x1 outage 1 busy

use_program tests/loss/holdup
all_survive COMM_TIMEOUT=3 COMM_SHARED_MEMORY=0 forks:4 host
finish
