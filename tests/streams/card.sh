#!/bin/bash
# Stream-ordered calls on a real GPU, shared by two locales with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export CUDA_MODULE_LOADING=LAZY
use_card tests/streams/lazy
passes node:2
passes COMM_SHARED_MEMORY=0 node:2
use_program tests/streams/streams
passes node:2
passes COMM_SHARED_MEMORY=0 node:2
passes COMM_TIMEOUT=0.3 alone --timeouts
finish
