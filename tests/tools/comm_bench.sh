#!/usr/bin/env bash
# comm-bench's results, alone and on one node.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

quick=("$comm_bench" --time 2ms --progress never --sizes '1,8,5000,1M')

run 0 "$launch" alone "${quick[@]}"
once out '^route +local +remote +peer +operation +size +latency/us +MB/s +copies/s$'
lines 8 out '^memcpy +host +host +0 +(put|get) '
once out '^memcpy .* get +1 MiB( +[0-9.]+){3}$'
for route in shared-memory gpu-ipc; do
    once out "^Left out $route .*: .+"
done
lines 2 out '^Left out gpu-local '
lines 2 out '^Left out network '
lines 0 err .

run 1 "$launch" alone "${quick[@]}" --routes network
once err 'none of the chosen routes is available'
run 1 full_disk "${quick[@]}"
once err 'cannot write the output: No space left'

run 0 "$launch" node:3 "${quick[@]}" --csv
once out '^route,local,remote,peer,operation,bytes,latency_us,bandwidth_mb_per_s,copies_per_s$'
measured 8 memcpy,host,host,0,
measured 8 shared-memory,host,host,1,
measured 8 network,host,exposed,1,
lines 25 out .
once err '^Left out gpu-ipc '

run 0 "$launch" --env COMM_SHARED_MEMORY=0 node:2 "${quick[@]}" --csv --operations get
measured 4 network,host,host,1,get,
lines 0 out '^shared-memory|,put,'
once err '^Left out shared-memory .*COMM_SHARED_MEMORY'
