#!/bin/bash
# The cache of GPU memory on the stand-in runtime, with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/cache/cache
use_standin
passes node:2 gpu
passes COMM_SHARED_MEMORY=0 node:2 gpu
finish
