#!/usr/bin/env bash
# The benchmark's kernel workloads, on the emulator and at small sizes.
# shellcheck source=tests/tools/kernels.sh
. "${top_srcdir:?}/tests/tools/kernels.sh"

use=(use_emulator 32)
benchmarks_verify
finish
