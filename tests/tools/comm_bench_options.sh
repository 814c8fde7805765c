#!/usr/bin/env bash
# What comm-bench accepts and refuses on its command line.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# refused PATTERN ARGUMENT...
refused() {
    run 2 "$comm_bench" "${@:2}"
    once err "^comm-bench: .*$1"
    lines 0 out .
}

# sizes LIST BYTES...
sizes() {
    run 0 "$comm_bench" --csv --routes memcpy --operations put --time 1ms --sizes "$1"
    [[ $(tail -n +2 "$scratch/out" | cut -d, -f6 | xargs) == "${*:2}" ]] ||
        fail "--sizes '$1' is not ${*:2}"
}

run 0 "$comm_bench" --version
once out '^comm-bench \(Communication\) [0-9]+\.[0-9]+'
run 0 "$comm_bench" --help
once out '^Usage: comm-bench'
run 1 full_disk "$comm_bench" --help
once err 'cannot write the output'

sizes '64k,64K,64KiB, 64 kib ' 65536 65536 65536 65536
sizes '1,3 B,1.5 MB,1.5m,.5kb' 1 3 1500000 1572864 500
sizes '8:40,1k : 2K' 8 16 32 1024 2048

for size in '' 0 -8 1.5 0.0001k 8,,16 '8,' 12x '1 k b' 0x10 1e3 nan . 1..2k 8: :8 64:8; do
    refused --sizes --sizes "$size"
done
for size in 4096T 99999999999999999999999 8:4096T; do
    refused '--sizes.* too large' --sizes "$size"
done
refused '--sizes: more than' --sizes "$(seq -s, 300)"
refused '--sizes: an item is too long' --sizes "$(seq -s '' 100)"
for time in '' 0 -1 soon inf '5 parsecs' 61min; do
    refused --time --time "$time"
    refused --progress --progress "$time"
done
refused "--routes: 'pigeon' is not one of memcpy, .*network" --routes memcpy,pigeon
refused "--operations: 'swap' is not one of put, get" -o swap
refused '--sizes needs a value' --sizes
refused 'unknown option --frobnicate' --frobnicate
refused 'unknown option -x' -x
refused "unexpected argument '64k'" 64k

run 0 "$comm_bench" -c -r ' MemCpy ' -o GET -s 8 -t '500 US'
measured 1 memcpy,

# The launcher ends the others when the first locale exits, so each one's status is recorded.
# shellcheck disable=SC2016
run 0 "$launch" node:2 sh -c '"$0" --sizes lots; echo "status $?"' "$comm_bench"
lines 2 out '^status 2$'
lines 2 err "^comm-bench: --sizes: 'lots'"
