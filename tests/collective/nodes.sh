#!/bin/bash
# Collectives between nodes, and between locales that share no memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/collective
suites=(sizes types teams pending refusals mixed)
passes TEST_TEAMS=10 TEST_MOST_BYTES=2200000 TEST_CALLS=2000 nodes:2x2 "${suites[@]}"
passes TEST_MOST_BYTES=150000 TEST_CALLS=500 nodes:3x3 sizes refusals mixed
passes COMM_SHARED_MEMORY=0 TEST_MOST_BYTES=6300000 node:3 sizes types pending mixed
passes COMM_SHARED_MEMORY=0 TEST_MOST_BYTES=150000 TEST_CALLS=500 node:7 sizes refusals mixed
finish
