#!/bin/bash
# More than 4 GiB in one copy, on each route. It needs about 9 GiB of memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
export TEST_TIMEOUT=1200 TEST_JOB_TIMEOUT=1500

if ! start alone --find-gpu; then
    if [[ ${HAVE_HIP-} == 1 ]]; then
        use_standin
    else
        skipped=1
    fi
fi
passes node:2 large
passes COMM_NETWORK_PATH=messages nodes:2x1 large
passes COMM_NETWORK_PATH=rma nodes:2x1 --no-gpu large
finish
