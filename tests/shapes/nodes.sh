#!/bin/bash
# Shapes between nodes, over each of the network's paths.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shapes/shapes
passes COMM_NETWORK_PATH=messages nodes:2x2 --no-gpu
passes COMM_NETWORK_PATH=rma nodes:3x1 --no-gpu
finish
