#!/bin/bash
# The mailbox, served by a waiting kernel alone.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/streams/mailbox
use_standin
bring_module
export STANDIN_FAIL_COPY_BYTES=7777
passes COMM_SHARED_MEMORY=0 node:2
passes STANDIN_NO_PEER_ACCESS=1 alone
finish
