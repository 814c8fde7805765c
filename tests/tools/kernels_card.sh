#!/usr/bin/env bash
# The examples with kernels, and the benchmark's kernel workloads, on a real card.
# shellcheck source=tests/tools/kernels.sh
. "${top_srcdir:?}/tests/tools/kernels.sh"

examples_verify 0 alone
examples_verify 1 node:2
examples_verify 1 COMM_SHARED_MEMORY=0 node:2
benchmarks_verify
finish
