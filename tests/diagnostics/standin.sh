#!/bin/bash
# The diagnostics with GPU memory, and with calls that kernels make.
# shellcheck source=tests/diagnostics/common.sh
. "${top_srcdir:?}/tests/diagnostics/common.sh"

use_standin
runs COMM_REPORT=on node:2 on_gpu
printed 1 '^  network +2400 +19200 '
advised add.c '1200 blocking 8-byte network atomics'
advised get.c '1200 blocking 8-byte network copies'
use_program tests/diagnostics/mistakes
passes COMM_CHECK=on node:2 --gpu
use_emulator examples/stencil 64
ends_with 0 'stencil.hip:[0-9]+ comm_copy_signal' COMM_CHECK=on COMM_REPORT=on COMM_TRACE=/dev/null \
    COMM_SHARED_MEMORY=off node:2
finish
