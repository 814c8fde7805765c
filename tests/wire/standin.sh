#!/bin/bash
# Malformed messages that aim at GPU memory, on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_standin
use_program tests/wire/refusals
bring_module
passes TEST_GPU=1 alone
rm -r "$folder"
use_program tests/wire/sweep_messages
bring_module
passes TEST_GPU=1 alone 17
finish
