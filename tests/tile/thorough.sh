#!/bin/bash
# Every suite on the emulator, for one to nine locales, both widths of wave and both routes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export TEST_TIMEOUT=${TEST_TIMEOUT:-600}
TEST_JOB_TIMEOUT=1800
for locales in {1..9}; do
    for mapped in 1 0; do
        use_emulator tests/tile/tile $(((locales + mapped) % 2 == 0 ? 32 : 64))
        passes "COMM_SHARED_MEMORY=$mapped" "node:$locales" moves exact collectives reuse bytes refusals
    done
done
passes nodes:3x2 moves exact collectives reuse bytes refusals
finish
