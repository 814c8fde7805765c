#!/bin/bash
# Collectives on one node, with more locales than most machines have cores.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/collective
suites=(sizes types teams pending refusals mixed)
passes alone "${suites[@]}"
passes node:2 "${suites[@]}"
passes TEST_TEAMS=30 node:3 "${suites[@]}"
passes TEST_TEAMS=10 TEST_MOST_BYTES=600000 TEST_CALLS=1000 node:5 "${suites[@]}"
passes TEST_TEAMS=10 TEST_MOST_BYTES=300000 TEST_CALLS=1000 node:8 "${suites[@]}"
passes TEST_TEAMS=5 TEST_MOST_BYTES=70000 TEST_CALLS=1000 node:16 "${suites[@]}"
# More than one board holds.
passes TEST_CALLS=200 node:34 mixed
# A timeout keeps long buffers on the board, and checking puts a comparison before each call.
passes COMM_TIMEOUT=60 COMM_CHECK=1 TEST_MOST_BYTES=600000 TEST_CALLS=1000 node:3 sizes pending mixed
finish
