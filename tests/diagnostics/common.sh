# shellcheck shell=bash
# Runs a workload, and makes assertions on what it printed.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/diagnostics/workloads
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=

# Takes the arguments of `start`. The job must succeed.
runs() {
    local status=0
    echo "== $*"
    output=$(start "$@" 2>&1) || status=$?
    echo "$output"
    ((status != 77)) || skip_all "the placement is impossible here"
    ((status == 0)) || fail "$* gave status $status"
}

# printed COUNT PATTERN
printed() {
    local found
    found=$(grep -Ec -- "$2" <<<"$output") || true
    ((found == $1)) || fail "$found lines match '$2', not $1"
}

# advised FILE PATTERN: the line of that file is followed by this advice.
advised() {
    grep -A1 -F " $1:1 " <<<"$output" | grep -Eq -- "advice: $2" || fail "$1 lacks the advice: $2"
}
