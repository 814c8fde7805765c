#!/usr/bin/env bash
# Kernels in two files need no more than hipcc, its targets and pkg-config.
# shellcheck source=tests/build/installed.sh
. "${top_srcdir:?}/tests/build/installed.sh"

read -ra command <<<"${HIPCC:?} app.hip other.hip ${HIP_ARCH_FLAGS:?}"
build_and_run "${command[@]}"
finish
