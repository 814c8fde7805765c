#!/bin/bash
# Messages that are delayed and reordered, with GPU memory on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/disturbed
use_standin

# The library is part of this program, so it looks for its GPU module beside the program.
folder=$(mktemp -d "$program.XXXXXX")
trap 'rm -r "$folder"' EXIT
cp "$program" "${top_builddir:?}/.libs/communication_hip.so" "$folder"
program=$folder/disturbed

passes nodes:2x2 --require-gpu delays contention signals model
finish
