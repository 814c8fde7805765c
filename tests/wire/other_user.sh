#!/bin/bash
# Another user cannot open a job's shared memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

# With little room in /dev/shm, UCX would be told to use System V memory, which is open to the group.
if [[ ${1-} != inside ]]; then
    problem=$(unshare --mount --ipc true 2>&1) || skip_all "it needs root's namespaces: $problem"
    exec unshare --mount --ipc bash "$0" inside
fi
mount -t tmpfs -o size=1g tmpfs /dev/shm

use_program tests/wire/admission
passes node:2 another_user_cannot_open_a_segment
finish
