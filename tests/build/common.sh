# shellcheck shell=bash
# Shared by the tests of the build itself. They report every fault, then fail at the end.
set -uo pipefail
export LC_ALL=C
: "${top_srcdir:?is set by make check}" "${top_builddir:?is set by make check}"

faults=0
skipped=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fault() {
    echo "FAULT: $*"
    faults=$((faults + 1))
}

# skip REASON: a part cannot run here, so the test cannot pass. It can still fail.
skip() {
    echo "skipped: $*"
    skipped=1
}

# have PROGRAM: whether it is installed. If not, that is a skip.
have() {
    if ! command -v "$1" >/dev/null; then
        skip "there is no $1"
        return 1
    fi
}

# expect STATUS PATTERN COMMAND...
# The command must exit with STATUS and print something that matches the extended regex PATTERN.
expect() {
    local wanted=$1 pattern=$2 status=0 output
    shift 2
    output=$("$@" 2>&1) || status=$?
    if ((status != wanted)) || ! [[ $output =~ $pattern ]]; then
        fault "$*: wanted status $wanted and '$pattern', got status $status and:"$'\n'"$output"
    fi
}

finish() {
    exit $((faults > 0 ? 1 : skipped ? 77 : 0))
}
