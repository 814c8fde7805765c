#!/bin/bash
# Garbled settings, handed to the parser.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/wire/sweep_settings
passes alone
finish
