#!/usr/bin/env bash
# The generic calls get no warning from gcc or clang, in any standard.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

missing=0

# compiles COMPILER OPTION...
compiles() {
    if ! command -v "$1" >/dev/null; then
        echo "skipped: there is no $1"
        missing=1
        return
    fi
    expect 0 '^$' "$@" -Wall -Wextra -pedantic -Werror -fsyntax-only \
        -I"$top_srcdir/include/communication/shmem" "$top_srcdir/tests/shmem/caller.c"
}

for family in gcc:g++ clang:clang++; do
    compiles "${family%:*}" -std=c11
    compiles "${family%:*}" -std=c17
    compiles "${family#*:}" -std=c++11 -x c++
    compiles "${family#*:}" -std=c++17 -x c++
done
exit $((faults > 0 ? 1 : missing ? 77 : 0))
