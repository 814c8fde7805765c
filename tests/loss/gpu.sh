#!/bin/bash
# The survivors wait in kernels and on streams, on the stand-in runtime.
# shellcheck source=tests/loss/common.sh
. "${top_srcdir:?}/tests/loss/common.sh"

use_emulator tests/loss/kernels 64
others_survive forks:3 kill 1 busy gpu-get stream-get stream-wait stream-barrier
others_survive forks:3 kill 2 busy kernel-get kernel-wait kernel-barrier
use_program tests/loss/holdup
all_survive COMM_TIMEOUT=3 COMM_SHARED_MEMORY=0 forks:4 gpu
finish
