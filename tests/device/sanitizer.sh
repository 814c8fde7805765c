#!/bin/bash
# One locale on an NVIDIA card, under compute-sanitizer.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_card tests/device/device
[[ $COMM_GPU_RUNTIME == cuda ]] || skip_all "compute-sanitizer needs an NVIDIA card"
suite=$program
program=$(type -P compute-sanitizer) || skip_all "there is no compute-sanitizer"
# Not `loading`: the tool refuses a kernel any memory that was allocated after its launch.
passes alone --error-exitcode 1 "$suite" addresses copies words shapes atomics ordering signals \
    fences queue full-card first-launch errors mishaps
finish
