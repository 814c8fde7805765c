#!/bin/bash
# Jobs that use MPI as well.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/with_mpi
# MPI libraries do not free all that they allocate.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
passes node:2 mpi_starts_last_and_ends_last
passes node:2 mpi_starts_last_and_ends_first
passes node:2 mpi_starts_first_and_ends_last
passes node:4 subcommunicators_are_jobs_of_their_own
passes nodes:2x1 mpi_starts_first_and_ends_first
passes nodes:2x2 subcommunicators_are_jobs_of_their_own
finish
