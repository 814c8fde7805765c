# shellcheck shell=bash
# What the short scripts of this folder share with the long ones.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

# staggered_runs COUNT: on 16 locales, with another seed and placement each time.
staggered_runs() {
    local seed placements=(node:16 nodes:4x4 "COMM_SHARED_MEMORY=0 node:16") placement
    use_program tests/process/endings
    for ((seed = 1; seed <= $1; seed++)); do
        read -ra placement <<<"${placements[seed % 3]}"
        TEST_SEED=$seed passes "${placement[@]}" locales_start_and_finalize_at_different_times
    done
}

# works_or_names LIMIT, then the arguments of `start`. A job that fails must neither hang nor crash.
works_or_names() {
    local limit=$1 status=0 output
    shift
    echo "== $*"
    output=$(TEST_JOB_TIMEOUT=60 start "$@" 2>&1) || status=$?
    echo "$output"
    # When UCX's own thread cannot accept a peer, it names the limit and aborts (docs/reference.md).
    if ((status != 124)) && grep -Eq -- "UCX +ERROR accept\(\) failed.*$limit" <<<"$output"; then
        return
    fi
    case $status in
    0) ;;
    77) skipped=1 ;;
    1) grep -Eq -- "^communication: .*$limit" <<<"$output" || fail "$* did not name $limit" ;;
    *) fail "$* gave status $status" ;;
    esac
}

# Programs started from now on get the library whose transport delays and reorders.
use_shuffled_library() {
    folder=$(mktemp -d "${top_builddir:?}/tests/process/shuffled.XXXXXX")
    trap 'rm -r "$folder"' EXIT
    cp -P "$top_builddir"/tests/process/.libs/libcommunication.so* "$folder"
    [[ ${HAVE_HIP-} != 1 ]] || cp "$top_builddir/.libs/communication_hip.so" "$folder"
    export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Takes the arguments of `start`. The program checks itself, and must have been disturbed.
passes_shuffled() {
    echo "== $program"
    ends_with 0 'shuffled: [1-9][0-9]* held back' "$@"
}

# Takes the arguments of `start`, and runs every example that is written in C.
examples_pass_shuffled() {
    local source example threads=3
    # ThreadSanitizer cannot see how the OpenMP runtime orders its threads.
    [[ ${CFLAGS-} != *-fsanitize=thread* ]] || threads=1
    for source in "$top_srcdir"/examples/*.c; do
        example=examples/$(basename "$source" .c)
        if [[ -x $top_builddir/$example ]]; then
            use_program "$example"
            passes_shuffled OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive "$@"
        else
            echo "skipped: $example is not part of this build"
            skipped=1
        fi
    done
}
