#!/bin/bash
# GPU memory on the stand-in runtime, on every route.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/fine
use_standin
passes nodes:2x2 --require-gpu
finish
