#!/bin/bash
# One locale, with no launcher.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/conformance/conformance
passes TEST_LOCALES=1 TEST_NODES=1 alone --no-gpu
finish
