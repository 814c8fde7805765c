#!/usr/bin/env bash
# The OpenSHMEM benchmark on this library, at small sizes. Each workload checks its own data.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

keys=({,static-}{{p,g,iput,iput-column,iget}:512,random-{p,add,get}:65536,{put,get}:{8,16384,65536}}
    {,static-}{fetch-add,ping-pong{,-fence,-spin}}:8 barrier:8)
for shared_memory in 1 0; do
    run 0 "$launch" --env "COMM_SHARED_MEMORY=$shared_memory" node:2 \
        "$top_builddir/bench/ours-shmem" 0.001 "${keys[@]}"
    for key in "${keys[@]}"; do
        once out "^time $key copy [0-9]"
        lines 2 out "^done $key$"
    done
done
