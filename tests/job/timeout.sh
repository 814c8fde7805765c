#!/bin/bash
# COMM_TIMEOUT, with a peer that has been stopped.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/one_sided
expect_failed_finalize
for path in messages rma; do
    passes COMM_TIMEOUT=1.5 COMM_SHARED_MEMORY=0 COMM_NETWORK_PATH=$path node:2 \
        a_timeout_loses_the_peer_for_good
done
passes COMM_TIMEOUT=1500ms node:2 a_barrier_times_out

# The library's own settings for this mode must go with those in the user's file.
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
echo UCX_TCP_RX_SEG_SIZE=16K >"$folder/ucx.conf"
passes UCX_CONFIG_DIR="$folder" COMM_TIMEOUT=1.5 COMM_SHARED_MEMORY=0 node:2 \
    a_timeout_loses_the_peer_for_good
finish
