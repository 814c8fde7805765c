#!/bin/bash
# The examples and the model test on every network path, delayed and reordered.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_shuffled_library
examples_pass_shuffled COMM_NETWORK_PATH=rma nodes:2x2
examples_pass_shuffled COMM_CACHE=on nodes:3x1

use_program tests/fine/fine
for seed in {1..5}; do
    export TEST_SEED=$seed
    passes_shuffled COMM_SHARED_MEMORY=0 COMM_CACHE=on node:3 --no-gpu model
    passes_shuffled COMM_NETWORK_PATH=rma nodes:2x2 --no-gpu model
done
finish
