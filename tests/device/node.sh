#!/bin/bash
# Locales of one node on the emulator, with and without each other's memory mapped.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/device/device 64
passes node:2
passes node:4 mishaps
# More than the shortcuts hold.
passes node:10 addresses words
use_emulator tests/device/device 32
passes COMM_SHARED_MEMORY=0 COMM_KERNEL_QUEUE=8KiB node:2
passes STANDIN_LAZY_LOADING=1 COMM_SHARED_MEMORY=0 node:2 first-launch full-card
finish
