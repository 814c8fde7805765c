# shellcheck shell=bash
# Sourced by the scripts that walk.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/injection/walk
# The locales are forked on this machine. UCX's shared memory would only make each job start slower.
export UCX_TLS=tcp,self UCX_NET_DEVICES=lo

# walk ARGUMENT...
# Takes the arguments of main.c, and puts names to the offsets in its reports.
walk() {
    local status=0 output offset
    echo "== $*"
    output=$("$program" "$@" 2>&1) || status=$?
    echo "$output"
    case $status in
    0) ;;
    77) skipped=1 ;;
    *)
        grep -o '+0x[0-9a-f]*' <<<"$output" | sort -u | while read -r offset; do
            echo "$offset $(addr2line -fips -e "$top_builddir/.libs/libinjected.so" "${offset#+}")"
        done
        fail "$* gave status $status"
        ;;
    esac
}
