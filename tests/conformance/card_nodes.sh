#!/bin/bash
# Real GPUs on two nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
# The hosts may have GPUs although this machine has none.
if [[ -n ${HOSTS-} ]]; then
    start nodes:1x1 --find-gpu
else
    start alone --find-gpu
fi
passes nodes:2x1 --require-gpu
finish
