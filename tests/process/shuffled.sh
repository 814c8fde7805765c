#!/bin/bash
# The examples, on a transport that delays and reorders.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_shuffled_library
examples_pass_shuffled COMM_SHARED_MEMORY=0 node:3
finish
