#!/bin/bash
# Two nodes of two locales, so that every route meets the others.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/fine
passes nodes:2x2 --no-gpu
# Once a thread has cached anything, its unordered calls take the general path.
passes nodes:2x2 --no-gpu prompt bad-input
finish
