#!/bin/bash
# The HIP module on the stand-in, and the stand-in's own strictness.
set -eu

if [ ! -x "${top_builddir:?}/tests/gpu/unit" ]; then
    echo "skipped: built without HIP"
    exit 77
fi

LD_LIBRARY_PATH=$top_builddir/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# shellcheck source=tests/standin/env.sh
. "${top_srcdir:?}/tests/standin/env.sh"

# Each test needs a process of its own, for its settings and for the signal that it may expect.
export CK_FORK=yes CK_DEFAULT_TIMEOUT=60
unset "${!STANDIN_@}"
ulimit -c 0
exec "$top_builddir/tests/gpu/unit"
