#!/bin/bash
# The ways to start beside MPI, on the emulator.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/rocshmem/with_mpi 64
# MPI libraries do not free all that they allocate.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
passes node:4
passes COMM_ON_ERROR=abort node:4 asks-first
passes node:4 attributes
passes node:2 implied
passes node:2 implied-and-ended
passes node:2 ends-in-handler
passes node:2 id
ends_with failure 'rocshmem_init_attr: asked to be PE . of 2, but this is process . of 3' node:3 id
ends_with failure '' node:2 gives-up
finish
