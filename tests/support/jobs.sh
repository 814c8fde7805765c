# shellcheck shell=bash
# Sourced by a script that starts jobs, and that ends with `finish`. The first failure ends it. If
# any of its jobs could not run here, it counts as skipped even though the others passed.
set -euo pipefail
ulimit -c 0

skipped=0
program=

# Names the program, from the top of the build tree, that the functions below start.
use_program() {
    program=${top_builddir:?}/$1
    [[ -x $program ]] || skip_all "$1 is not part of this build"
}

use_standin() {
    [[ ${HAVE_HIP-} == 1 ]] || skip_all "the stand-in runtime needs a build with HIP"
    # shellcheck source=tests/standin/env.sh
    . "${top_srcdir:?}/tests/standin/env.sh"
}

# use_emulator PROGRAM WAVE-WIDTH
# Like use_program, for one with kernels (tests/emulator/kernels.mk). They run on the stand-in.
use_emulator() {
    [[ ${HAVE_EMULATOR-} == 1 ]] || skip_all "the emulator needs a build with HIP and g++ on x86-64"
    use_standin
    export STANDIN_WAVE_WIDTH=$2
    use_program "$1-emulated"
}

# use_card PROGRAM
# The same, for this machine's GPU. A script uses either this or the stand-in.
use_card() {
    if [[ ${HAVE_HIP-} == 1 && -e /dev/kfd ]]; then
        export COMM_GPU_RUNTIME=hip
        use_program "$1-hipcc"
    elif [[ ${HAVE_CUDA-} == 1 && -e /dev/nvidiactl ]]; then
        export COMM_GPU_RUNTIME=cuda
        use_program "$1-nvcc"
    else
        skip_all "there is no GPU that $1 was built for"
    fi
}

# For a program that has the library linked into it, and so looks for the GPU module beside itself.
bring_module() {
    folder=$(mktemp -d "$program.XXXXXX")
    trap 'rm -r "$folder"' EXIT
    cp "$program" "${top_builddir:?}/.libs/communication_hip.so" "$folder"
    program=$folder/${program##*/}
}

# For the jobs that follow. A finalize that fails frees nothing, since peers may still be using it.
expect_failed_finalize() {
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
}

is_under_slurm() {
    [[ $("${top_srcdir:?}/tests/launch" --which) == *srun* ]]
}

is_sanitized() {
    [[ ${CFLAGS-} == *-fsanitize=* ]]
}

skip_all() {
    echo "skipped: $1"
    exit 77
}

fail() {
    echo "FAILED: $1"
    exit 1
}

# start [NAME=VALUE]... PLACEMENT [ARGUMENT...]
start() {
    local options=(--timeout "${TEST_JOB_TIMEOUT:-300}") name
    for name in TEST_TIMEOUT TEST_SEED TEST_GUARDED "${!STANDIN_@}"; do
        [[ ! -v $name ]] || options+=(--env "$name=${!name}")
    done
    while [[ $1 == *=* ]]; do
        options+=(--env "$1")
        shift
    done
    "${top_srcdir:?}/tests/launch" "${options[@]}" "$1" "$program" "${@:2}"
}

# Takes the arguments of `start`. The job must succeed.
passes() {
    local status=0
    echo "== $*"
    start "$@" || status=$?
    case $status in
    0) ;;
    77) skipped=1 ;;
    *) fail "$* gave status $status" ;;
    esac
}

# ends_with STATUS PATTERN, then the arguments of `start`. The job's output must match the pattern.
# A STATUS of "failure" stands for any but success and the launcher's timeout.
ends_with() {
    local expected=$1 pattern=$2 status=0 output
    shift 2
    echo "== $*"
    output=$(start "$@" 2>&1) || status=$?
    echo "$output"
    if ((status == 77)); then
        skipped=1
        return
    elif [[ $expected == failure ]]; then
        ((status != 0 && status != 124)) || fail "$* gave status $status"
    elif ((expected != 0 && (status == 137 || status == 143))) && is_under_slurm; then
        echo "srun gives the highest status, which is that of a locale that it has ended"
    else
        ((status == expected)) || fail "$* gave status $status, not $expected"
    fi
    grep -Eq -- "$pattern" <<<"$output" || fail "$* did not print: $pattern"
}

finish() {
    exit $((skipped ? 77 : 0))
}
