#!/bin/bash
# Three nodes, so that both ends of a copy can be on different other nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
passes TEST_LOCALES=3 TEST_NODES=3 nodes:3x1 --no-gpu
finish
