#!/bin/bash
# The examples and the benchmark's workloads on the emulator.
# shellcheck source=tests/tile/common.sh
. "${top_srcdir:?}/tests/tile/common.sh"

use=(use_emulator 32)
gemms_verify 2 node:3
gemms_verify 1 COMM_SHARED_MEMORY=0 node:2
use=(use_emulator 64)
tile_benchmarks_verify
finish
