#!/bin/bash
# One node: a locale alone, and three that share memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/fine
passes alone --no-gpu
passes node:3 --no-gpu
finish
