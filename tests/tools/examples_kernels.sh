#!/usr/bin/env bash
# The examples with kernels, on the emulator.
# shellcheck source=tests/tools/kernels.sh
. "${top_srcdir:?}/tests/tools/kernels.sh"

use=(use_emulator 32)
STANDIN_RESIDENT_BLOCKS=1 examples_verify 0 alone
examples_verify 1 COMM_SHARED_MEMORY=0 node:2
use=(use_emulator 64)
examples_verify 2 node:3
finish
