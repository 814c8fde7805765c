#!/bin/bash
# One locale on the emulator, and the tests that need a job of their own.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/device/device 32
passes alone
passes COMM_TIMEOUT=0.3 alone timeouts
for call in atomic gather; do
    ends_with 1 "GPU 0 has run none of the library's work" COMM_TIMEOUT=0.1 alone "starved-$call"
done
passes node:2 states
use_program tests/device/no_kernels
passes node:2
use_emulator tests/device/device 64
expect_failed_finalize
passes COMM_TIMEOUT=1 COMM_SHARED_MEMORY=0 node:3 loss
passes COMM_TIMEOUT=1 COMM_SHARED_MEMORY=0 node:2 starved-peer
finish
