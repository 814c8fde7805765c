#!/usr/bin/env bash
# The generic calls get no warning from gcc or clang, in any standard.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

# compiles COMPILER OPTION...
compiles() {
    have "$1" || return
    expect 0 '^$' "$@" -Wall -Wextra -pedantic -Werror -fsyntax-only \
        -I"$top_srcdir/include/communication/shmem" "$top_srcdir/tests/shmem/caller.c"
}

for family in gcc:g++ clang:clang++; do
    compiles "${family%:*}" -std=c11
    compiles "${family%:*}" -std=c17
    compiles "${family#*:}" -std=c++11 -x c++
    compiles "${family#*:}" -std=c++17 -x c++
done
finish
