#!/bin/bash
# With every locale a node of its own, only the barrier's connections are added: 3 from 8 to 64.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"
# shellcheck source=tests/scale/costs.sh
. "$top_srcdir/tests/scale/costs.sh"

use_program tests/scale/scale
measure few COMM_SHARED_MEMORY=0 nodes:8x1 ring barrier
measure many COMM_SHARED_MEMORY=0 nodes:8x8 ring barrier all_to_all histogram
grows_by_at_most 3 neighbours connections
grows_by_at_most $((3 + $(cost many neighbours connections))) neighbours descriptors
grows_by_at_most $((256 << 10)) neighbours heap

passes COMM_NETWORK_PATH=rma nodes:8x8 ring all_to_all histogram
passes COMM_TIMEOUT=120 nodes:8x8 ring all_to_all histogram
passes nodes:7x9 ring all_to_all histogram
finish
