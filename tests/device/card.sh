#!/bin/bash
# A real GPU: alone, and shared by two locales with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_card tests/device/device
export CUDA_MODULE_LOADING=LAZY COMM_TIMEOUT=20
passes alone
passes node:2
passes COMM_SHARED_MEMORY=0 node:2
passes COMM_KERNEL_QUEUE=8KiB COMM_SHARED_MEMORY=0 node:2 fences shapes
passes node:2 states
passes node:3 mishaps
passes COMM_TIMEOUT=0.5 alone timeouts
passes COMM_TIMEOUT=1 COMM_SHARED_MEMORY=0 node:3 loss
for call in atomic gather; do
    ends_with 1 "GPU 0 has run none of the library's work" COMM_TIMEOUT=0.1 alone "starved-$call"
done
passes COMM_TIMEOUT=1 COMM_SHARED_MEMORY=0 node:2 starved-peer
finish
