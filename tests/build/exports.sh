#!/usr/bin/env bash
# The library shows a program its interface and nothing else, and needs no GPU runtime.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

shared=$top_builddir/.libs/libcommunication.so
archive=$top_builddir/.libs/libcommunication.a

# Prints the symbols that nm lists, less version nodes and what AddressSanitizer adds.
defined() {
    nm --defined-only --extern-only "$@" |
        awk 'NF == 3 && $2 != "A" && $3 !~ /^__odr_asan/ { sub(/@.*/, "", $3); print $3 }' | sort -u
}

declared() {
    sed -nE 's/^COMM_API .*\b(communication_[a-z0-9_]+)(\(.*|;)$/\1/p' \
        "$top_srcdir"/include/communication/{abi.h,detail/{,device/}*.h}
}

[[ -e $shared || -e $archive ]] || fault "no library was built"

if [[ -e $shared ]]; then
    diff <(declared | sort -u) <(defined --dynamic "$shared") ||
        fault "the exports (>) differ from the headers (<)"
    ! readelf --dynamic "$shared" | grep -E 'NEEDED.*lib(amdhip|hsa|cuda)' ||
        fault "the library links a GPU runtime"
    ! nm --dynamic --undefined-only "$shared" | grep -E ' (hip|cuda|cu)[A-Z]' ||
        fault "the library calls a GPU runtime directly"
fi

if [[ -e $archive ]]; then
    ! defined "$archive" | grep -vE '^(cm|communication)_' ||
        fault "these globals could clash with those of a statically linked program"
fi

finish
