#!/bin/bash
# Shapes on a real GPU, shared by two locales with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shapes/shapes
start alone --find-gpu
passes node:2 --require-gpu
passes COMM_SHARED_MEMORY=0 node:2 --require-gpu
finish
