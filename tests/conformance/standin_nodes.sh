#!/bin/bash
# GPU memory on the stand-in runtime, across nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
use_standin
passes nodes:2x2 --require-gpu
passes nodes:3x1 --require-gpu pairings random
finish
