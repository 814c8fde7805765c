#!/bin/bash
# Malformed messages, handed to the library's decoder and handlers in one process.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/wire/refusals
passes alone
use_program tests/wire/sweep_messages
passes alone
finish
