#!/bin/bash
# A tensor of more than 4 GiB on the emulator.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/tile/tile 64
(($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) > 10 << 20)) || skip_all "it needs 10 GiB"
passes TEST_TIMEOUT=240 alone large
finish
