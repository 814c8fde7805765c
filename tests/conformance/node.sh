#!/bin/bash
# Three locales on one node, with and without shared memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
passes TEST_LOCALES=3 TEST_NODES=1 node:3 --no-gpu
passes TEST_LOCALES=2 TEST_NODES=1 COMM_SHARED_MEMORY=0 node:2 --no-gpu
finish
