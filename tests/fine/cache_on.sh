#!/bin/bash
# The suites again, with flags 0 meaning COMM_CACHED.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
passes COMM_CACHE=on COMM_SHARED_MEMORY=0 node:3 --no-gpu
use_program tests/fine/fine
passes COMM_CACHE=on COMM_SHARED_MEMORY=0 COMM_NETWORK_PATH=rma node:3 --no-gpu
finish
