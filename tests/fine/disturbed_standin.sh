#!/bin/bash
# Messages that are delayed and reordered, with GPU memory on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/disturbed
use_standin
bring_module
passes nodes:2x2 --require-gpu delays unanswered contention signals model
finish
