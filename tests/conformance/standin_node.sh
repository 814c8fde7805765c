#!/bin/bash
# GPU memory on the stand-in runtime: one locale, and a node with and without IPC.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
use_standin
passes alone --require-gpu
passes node:3 --require-gpu
passes COMM_SHARED_MEMORY=0 COMM_NETWORK_PATH=rma node:2 --require-gpu
finish
