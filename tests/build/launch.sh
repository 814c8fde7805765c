#!/usr/bin/env bash
# Every other test trusts tests/launch to report failures and to end hung jobs.
# shellcheck disable=SC2016 source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"
launch=$top_srcdir/tests/launch

expect 99 'unknown placement' "$launch" node:0 true
expect 99 'is not a program' "$launch" alone "$scratch/missing"
expect 99 'needs NAME=VALUE' "$launch" --env NAME alone true
expect 3 'exit status 3' "$launch" alone sh -c 'exit 3'

# A process that has left the job's group and ignores SIGTERM is ended too.
expect 124 'timed out after 1 s: sh' "$launch" --timeout 1 alone \
    sh -c 'trap "" TERM; setsid flock "$0" sleep 60 >/dev/null 2>&1 & trap - TERM; sleep 60' \
    "$scratch/lock"
[[ -e $scratch/lock ]] || fault "the stray process did not start"
flock --nonblock "$scratch/lock" true || fault "a process outlived its job"

"$launch" --which || { ((faults > 0)) || exit 77; }
expect 0 '^a b/c.a b/c$' env COMM_X=c \
    "$launch" --env 'X=a b' node:2 sh -c 'echo "$X/$COMM_X"'
expect 5 'exit status 5' "$launch" node:2 sh -c '[ "$PMIX_RANK" = 0 ] || exit 5'
expect 77 'needs 2 hosts' env HOSTS=one "$launch" nodes:2x1 true
finish
