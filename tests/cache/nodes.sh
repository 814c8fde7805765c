#!/bin/bash
# The cache between nodes, beside uncached copies by UCX's put and get.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/cache/cache
passes COMM_NETWORK_PATH=rma nodes:3x1 host
finish
