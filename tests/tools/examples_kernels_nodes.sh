#!/usr/bin/env bash
# The examples with kernels, on the emulator, with peers on this node and on another.
# shellcheck source=tests/tools/kernels.sh
. "${top_srcdir:?}/tests/tools/kernels.sh"

use=(use_emulator 64)
examples_verify 3 nodes:2x2
use=(use_emulator 32)
examples_verify 1 nodes:2x1
finish
