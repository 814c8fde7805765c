#!/bin/bash
# The ways to start without MPI, on the emulator.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/rocshmem/without_mpi 64
passes node:2 plain
passes node:2 id
ends_with failure 'rocshmem_init_attr: asked to be PE 0 of 2, but this is process 0 of 1' alone id
ends_with failure 'asked to be PE . of 2, but this is process . of 2' node:2 reversed
ends_with failure "rocshmem_init_attr: this PE's unique id is not PE 0's" node:2 own-ids
ends_with failure 'rocshmem_init_attr: a communicator needs MPI' alone communicator
finish
