#!/bin/bash
# Stream-ordered calls on the stand-in runtime, on every route.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/streams/streams
use_standin
passes STANDIN_NO_PEER_ACCESS=1 alone
passes node:2
passes nodes:3x1
passes COMM_TIMEOUT=0.3 alone --timeouts
finish
