#!/usr/bin/env bash
# The same two files build with nvcc, given HIP's names for the runtime's calls.
# shellcheck source=tests/build/installed.sh
. "${top_srcdir:?}/tests/build/installed.sh"

read -ra command <<<"${NVCC:?} -x cu app.hip other.hip ${CUDA_ARCH_FLAGS:?}"
build_and_run "${command[@]}" -I"$top_srcdir/examples/cuda"
finish
