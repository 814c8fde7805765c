#!/bin/bash
# Two nodes of two locales, over each of the network's paths.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
for path in messages rma; do
    passes TEST_LOCALES=4 TEST_NODES=2 COMM_NETWORK_PATH=$path nodes:2x2 --no-gpu
done
finish
