#!/bin/bash
# The examples with kernels, on the emulator and a transport that delays and reorders.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_shuffled_library
for source in "$top_srcdir"/examples/*.hip; do
    example=$(basename "$source" .hip)
    options=()
    if [[ $example == mpi_* ]]; then
        [[ ${HAVE_MPI-} == 1 ]] || { skipped=1 && continue; }
        # MPI libraries do not free all that they allocate.
        options=("ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0")
    fi
    use_emulator "examples/$example" 64
    passes_shuffled "${options[@]}" COMM_SHARED_MEMORY=0 node:2
done
finish
