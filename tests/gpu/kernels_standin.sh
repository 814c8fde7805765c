#!/bin/bash
# The module's kernels, as the stand-in runs them on the CPU.
set -eu

if [ "${HAVE_HIP:?}" = 0 ]; then
    echo "skipped: built without HIP"
    exit 77
fi

# shellcheck source=tests/standin/env.sh
. "${top_srcdir:?}/tests/standin/env.sh"
unset "${!STANDIN_@}"
# Only a card may be missing, so a skip is a failure here.
"${top_builddir:?}/tests/gpu/kernels" "$top_builddir/.libs/communication_hip.so" || exit 1
