#!/bin/bash
# A /dev/shm of 64 MB, as in a container, in a mount namespace that only this script sees.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

! is_under_slurm || skip_all "Slurm's daemon starts the locales, outside this script's namespace"
if [[ ${1-} != inside ]]; then
    isolate=(unshare --mount)
    "${isolate[@]}" true 2>/dev/null || isolate+=(--map-root-user)
    problem=$("${isolate[@]}" true 2>&1) || skip_all "mount namespaces are not allowed: $problem"
    exec "${isolate[@]}" bash "$0" inside
fi
mount -t tmpfs -o size=64m tmpfs /dev/shm

use_program tests/process/ulimits
passes node:2 the_heap_is_larger_than_dev_shm
passes node:20 the_limits_as_they_are
fallocate --length 64MiB /dev/shm/filler
passes node:2 the_heap_is_larger_than_dev_shm
# The user's own choice of transports stands. UCX 1.13 then fails, and 1.18 does without that one.
chosen=("UCX_TLS=posix,tcp,self" node:2 the_limits_as_they_are)
if start "${chosen[@]}"; then
    ends_with 0 "transport 'posix' is not available" "${chosen[@]}"
else
    ends_with 1 '^communication: .*/dev/shm' "${chosen[@]}"
fi
finish
