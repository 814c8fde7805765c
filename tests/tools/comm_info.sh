#!/usr/bin/env bash
# comm-info, alone and on one node.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

run 0 "$comm_info" --version
once out '^comm-info \(Communication\) [0-9]+\.[0-9]+'
run 0 "$comm_info" --help
once out '^Usage: comm-info'
run 2 "$comm_info" --frobnicate
once err 'unknown option --frobnicate'
run 2 "$comm_info" extra
once err "unexpected argument 'extra'"
run 1 full_disk "$comm_info"
once err 'cannot write the output: No space left'

run 0 "$launch" alone "$comm_info"
once out '^Communication [0-9]+\.[0-9]+'
once out '^Build: .*UCX'
once out '^  COMM_SHARED_MEMORY \(not set; default: on\)$'
once out '^Job: 1 locale on 1 node, 1 on this one$'
once out '^  memcpy +available$'
lines 2 out '^  gpu-(local|ipc) +unavailable: .+'
lines 0 err .

run 1 "$launch" --env COMM_SHARED_MEMORY=perhaps alone "$comm_info"
once out '^Communication [0-9]+\.[0-9]+'
once out '^  COMM_SHARED_MEMORY=perhaps \(default: on\)$'
once out '^Job: cannot start: .*COMM_SHARED_MEMORY'
lines 0 out '^Routes'

run 0 "$launch" node:3 "$comm_info"
once out '^Communication '
once out '^Job: 3 locales on 1 node, 3 on this one$'
lines 3 out '^  (memcpy|shared-memory|network) +available$'

run 0 "$launch" --env COMM_SHARED_MEMORY=0 node:2 "$comm_info"
once out '^  shared-memory +unavailable: .*COMM_SHARED_MEMORY'
