#!/bin/bash
# Shapes in GPU memory on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shapes/shapes
use_standin
passes STANDIN_NO_PEER_ACCESS=1 alone --require-gpu
passes node:2 --require-gpu
passes nodes:2x2 --require-gpu
finish
