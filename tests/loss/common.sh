# shellcheck shell=bash
# Sourced by the scripts here. Their locales signal each other, so all must be on this machine.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

unset HOSTS
# UCX's file system starts a thread on loading. A fork just as that ends leaves the child a held lock.
export UCX_VFS_ENABLE=n
expect_failed_finalize
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# shellcheck disable=SC2034
one_sided=(put get polled-get strided-get forward batch atomic cached-get wait)

survivors_in() {
    grep -c '^locale .* survived$' "$1" || true
}

# Open MPI 4 never ends a job of several nodes that has gone on without one of its processes.
end_when_survivors_have() {
    while kill -0 "$1" 2>/dev/null && (($(survivors_in "$scratch/output") < locales - 1)); do
        sleep 0.1
    done
    kill "$1" 2>/dev/null || true
}

# play [NAME=VALUE]... PLACEMENT FAULT VICTIM PLOT [ACTIVITY]...
# Sets `output`, `status` and `locales`. The placement forks:N has no launcher but its first process.
play() {
    local settings=() where
    echo "== $*"
    while [[ $1 == *=* ]]; do
        settings+=(--env "$1")
        shift
    done
    where=("$1")
    [[ $1 != forks:* ]] || where=(alone --forks "${1#*:}")
    locales=${1#*:}
    locales=$((${locales/x/*}))
    : >"$scratch/stage"
    : >"$scratch/output"
    status=0
    "$top_srcdir/tests/launch" --timeout "${TEST_JOB_TIMEOUT:-60}" "${settings[@]}" \
        "${where[0]}" "$program" "${where[@]:1}" "$scratch/stage" "${@:2}" >"$scratch/output" 2>&1 &
    [[ -z ${LAUNCH_KEEP_SURVIVORS-} || $1 != nodes:* ]] || end_when_survivors_have $!
    wait $! || status=$?
    output=$(<"$scratch/output")
    echo "$output"
    ((status != 77)) || skip_all "$1 is impossible here"
    ((status != 124)) || fail "it hangs"
    grep -q '^struck at' <<<"$output" || fail "the fault never struck"
    ! grep -Eq 'FAILED|Sanitizer|runtime error|Caught signal' <<<"$output" ||
        fail "a locale failed or crashed"
}

count_survivors() {
    local count
    count=$(survivors_in "$scratch/output")
    ((count == $1)) || fail "$count locales came through, not $1"
}

milliseconds_since_fault() {
    echo $(($(date +%s%3N) - $(sed -n 's/^struck at \([0-9]*\) ms$/\1/p' <<<"$output")))
}

# These three take the arguments of `play`.

job_ends() {
    play TEST_DOOMED=1 "$@"
    ((status != 0)) || fail "the job succeeded"
    (($(milliseconds_since_fault) < 5000)) || fail "the job took $(milliseconds_since_fault) ms to end"
}

others_survive() {
    LAUNCH_KEEP_SURVIVORS=1 play "$@"
    count_survivors $((locales - 1))
}

all_survive() {
    play "$@"
    ((status == 0)) || fail "the job gave status $status"
    count_survivors "$locales"
}
