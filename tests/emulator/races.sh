#!/bin/bash
# For a build with ThreadSanitizer, which must see each missing step between a kernel and the host.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/emulator/selftest 64
passes alone sound_exchange
passes alone launch_releases
for flaw in no_release early_release narrow_release no_acquire no_barrier; do
    ends_with failure 'ThreadSanitizer: data race' alone "$flaw"
done
finish
