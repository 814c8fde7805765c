#!/bin/bash
# The MPI + HIP example, on the emulator.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator examples/mpi_halo 64
# MPI libraries do not free all that they allocate.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
ends_with 0 '^locale 2 advanced 74 cells both ways: verified$' COMM_CHECK=on node:3
ends_with 0 '^locale 1 advanced 57 cells both ways: verified$' nodes:2x1
finish
