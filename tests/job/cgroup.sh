#!/bin/bash
# Allocations under a memory limit, in a cgroup made beneath this script's own.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/resources
limit=$((768 << 20))

own=$(sed -En 's/^[0-9]+:([^:]*,)?memory(,[^:]*)?://p' /proc/self/cgroup)
if [[ -n $own ]]; then
    cgroup=/sys/fs/cgroup/memory$own/communication-test-$$
    limit_file=memory.limit_in_bytes
else
    cgroup=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/communication-test-$$
    limit_file=memory.max
fi

problem=$(mkdir "$cgroup" 2>&1) || skip_all "no cgroup can be made: $problem"
trap 'rmdir "$cgroup"' EXIT
[[ -w $cgroup/$limit_file ]] || skip_all "the memory controller is not delegated to $cgroup"
echo "$limit" >"$cgroup/$limit_file"

passes TEST_CGROUP="$cgroup" TEST_CGROUP_BYTES="$limit" node:2 \
    an_allocation_beyond_the_cgroups_limit_is_refused
finish
