#!/bin/bash
# An init that has lost a peer is tried again.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/loss/retry
passes COMM_SHARED_MEMORY=0 COMM_PEER_ERRORS=on node:2 a_loss_in_a_failed_init_is_forgotten
finish
