#!/bin/bash
# The module's kernels on a real card.
set -eu

if [ "${HAVE_HIP:?}" = 1 ] && [ -e /dev/kfd ]; then
    runtime=hip
elif [ "${HAVE_CUDA:?}" = 1 ] && [ -e /dev/nvidiactl ]; then
    runtime=cuda
else
    echo "skipped: there is no GPU that a module was built for"
    exit 77
fi
exec "${top_builddir:?}/tests/gpu/kernels" "$top_builddir/.libs/communication_$runtime.so"
