#!/bin/bash
# The smallest queue, at both wave widths. This is the script to run under ThreadSanitizer.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export COMM_KERNEL_QUEUE=8KiB COMM_SHARED_MEMORY=0
use_emulator tests/device/device 32
passes alone queue
use_emulator tests/device/device 64
passes node:2 queue
finish
