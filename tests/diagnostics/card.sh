#!/bin/bash
# COMM_CHECK and the MPI + HIP example, on a real GPU.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_card examples/mpi_halo
ends_with 0 '^locale 2 advanced 74 cells both ways: verified$' COMM_CHECK=on node:3
use_program tests/diagnostics/mistakes
passes COMM_CHECK=on node:2 --gpu
finish
