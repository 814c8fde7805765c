#!/bin/bash
# Real GPUs on two nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
start nodes:1x1 --find-gpu
passes nodes:2x1 --require-gpu
finish
