#!/bin/bash
# The emulator runs waves, blocks and streams as a card does.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export LATE_LIBRARY=$top_builddir/tests/emulator/late-emulated.so
for width in 32 64; do
    use_emulator tests/emulator/selftest "$width"
    passes alone
done
passes STANDIN_RESIDENT_BLOCKS=2 STANDIN_LAZY_LOADING=1 alone
finish
