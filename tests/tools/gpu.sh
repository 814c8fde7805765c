#!/usr/bin/env bash
# The tools and examples on the stand-in GPU runtime.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ ${HAVE_HIP-} == 1 ]] || skip "built without HIP"
# shellcheck source=tests/standin/env.sh
. "$top_srcdir/tests/standin/env.sh"

run 0 "$launch" alone "$routes"
once out '^gpu-local .* verified  to GPU memory on locale 0$'
once out '^gpu-ipc +unavailable: '

run 0 "$launch" node:2 "$comm_info"
lines 5 out '^  [a-z-]+ +available$'

run 0 "$launch" node:2 "$routes"
once out '^gpu-ipc .* verified  to GPU memory on locale 1$'
lines 0 out unavailable

run 0 "$launch" node:2 "$comm_bench" --csv --time 2ms --sizes 8,1M
measured 4 gpu-local,host,gpu,0,
measured 4 gpu-local,gpu,gpu,0,
measured 4 gpu-ipc,gpu,gpu,1,

run 0 "$launch" --env COMM_SHARED_MEMORY=0 node:2 "$comm_bench" -c -t 2ms -s 8,1M -r network
measured 4 network,gpu,gpu,1,
