#!/bin/bash
# The cache of a real GPU's memory, with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/cache/cache
start alone --find-gpu
passes node:2 gpu
passes COMM_SHARED_MEMORY=0 node:2 gpu
finish
