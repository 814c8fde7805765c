# shellcheck shell=bash disable=SC2034
# Runs the tools and examples, and makes assertions on what the latest run wrote.
set -euo pipefail

launch=${top_srcdir:?}/tests/launch
comm_info=${top_builddir:?}/tools/comm-info
comm_bench=$top_builddir/tools/comm-bench
hello=$top_builddir/examples/hello
routes=$top_builddir/examples/routes

# The expected output must not depend on the caller's settings, or on the machine's GPU.
unset "${!COMM_@}"
export COMM_GPU_RUNTIME=none UCX_NET_DEVICES=${UCX_NET_DEVICES:-lo}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAIL: $1" >&2
    exit 1
}

skip() {
    echo "SKIP: $1" >&2
    exit 77
}

# run STATUS COMMAND...
run() {
    local expected=$1 status=0
    shift
    echo "+ $*"
    "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    cat "$scratch/out" "$scratch/err"
    ((status != 77)) || skip "the placement is impossible here"
    ((status == expected)) || fail "the exit status is $status, not $expected"
}

# lines COUNT out|err PATTERN
lines() {
    local found
    found=$(grep -Ec -- "$3" "$scratch/$2") || true
    ((found == $1)) || fail "$found lines of std$2 match '$3', not $1"
}

# once out|err PATTERN
once() {
    lines 1 "$@"
}

# measured COUNT PREFIX: that many lines of comm-bench's CSV, with rates that agree.
measured() {
    lines "$1" out "^$2"
    awk -F, 'NR > 1 && !(NF == 9 && $7 > 0 && $9 > 0 && ($8 * 1e6 / $9 / $6 - 1) ^ 2 < 1e-6) {
        exit 1 }' "$scratch/out" || fail "a line of the CSV makes no sense"
}

# full_disk COMMAND...
full_disk() {
    "$@" >/dev/full
}

# examples_verify LOCALES LAUNCH_ARGUMENT...: the examples that check themselves, on every locale.
examples_verify() {
    local example
    for example in halo hash_table histogram index_gather linked_list transpose; do
        run 0 "$launch" "${@:2}" "$top_builddir/examples/$example"
        lines "$1" out '^locale [0-9]+ .*: verified$'
    done
}
