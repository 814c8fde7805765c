#!/bin/bash
# The cache on one node without shared memory, and its settings.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/cache/cache
passes COMM_SHARED_MEMORY=0 node:2 host
passes COMM_SHARED_MEMORY=0 COMM_CACHE=on node:2 host on
passes COMM_SHARED_MEMORY=0 COMM_CACHE=never node:2 host never
passes COMM_SHARED_MEMORY=0 COMM_CACHE_SIZE=64k node:2 host small
passes COMM_SHARED_MEMORY=0 COMM_CACHE_SIZE=4M node:2 host crowded
passes node:2 host mapped
finish
