#!/bin/bash
# COMM_CHECK catches each mistake, and raises no alarm in a suite that makes none.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/diagnostics/mistakes
passes COMM_CHECK=on node:2
passes 'COMM_CHECK= Yes ' nodes:2x2
use_program tests/diagnostics/workloads
ends_with failure '(team|all)\.c:1: deadlock: this comm_(barrier|free) waits for locale .* at (all|team)\.c:1;' \
    COMM_CHECK=on COMM_ON_ERROR=abort node:3 wrong_team
passes COMM_CHECK=on COMM_ON_ERROR=abort node:3 slow_member
use_program tests/shapes/shapes
passes COMM_CHECK=on COMM_REPORT=on COMM_TRACE=/dev/null nodes:2x1 --no-gpu
finish
