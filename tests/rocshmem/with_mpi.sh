#!/bin/bash
# rocshmem_init with an MPI communicator, on the emulator.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/rocshmem/with_mpi 64
# MPI libraries do not free all that they allocate.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
passes node:4
finish
