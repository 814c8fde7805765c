#!/usr/bin/env bash
# The benchmark's fine-grained workloads, at small sizes. Each checks its own data.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# workloads PROGRAM SHARED_MEMORY KEY...
workloads() {
    run 0 "$launch" --env "COMM_SHARED_MEMORY=$2" node:2 "$top_builddir/bench/$1" 0.001 "${@:3}"
    for key in "${@:3}"; do
        once out "^time $key copy [0-9]"
        lines 2 out "^done $key$"
    done
}

workloads ours 0 random-{put,get,add,compare-exchange,mix}:65536 {gather,histogram}:65536 \
    {fetch-add,ping-pong}:8 {column,face}:2048 cached-{reads,writes,get,put}:4096 \
    cached-misses:8388608 barrier:8 {all-reduce,broadcast,all-to-all}{,-malloc}:65536

workloads ours 0 threads-{2,4}-{unordered,put}:131072
lines 4 out '^time threads-[^ ]* one-thread [0-9]'
workloads ours 1 threads-{2,4}-words:4096

if [[ ${HAVE_MPI-} == 1 ]]; then
    # The peer's program has none of our code, and Open MPI leaks.
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 workloads mpi 1 {gather,histogram}{,-tuned}:65536 ping-pong:8
fi

if [[ ${HAVE_HIP-} == 1 ]]; then
    # shellcheck source=tests/standin/env.sh
    . "$top_srcdir/tests/standin/env.sh"
    workloads ours-gpu 1 gpu-{strided,gather}-{256B,4KiB}:65536
fi
