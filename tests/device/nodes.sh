#!/bin/bash
# Two nodes of two locales on the emulator, so that a copy can have three parties.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/device/device 64
passes nodes:2x2
finish
