#!/usr/bin/env bash
# Callers get no warning from gcc or clang, in any standard, beside MPI's and C++'s own headers.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

first=()
if [[ $HAVE_MPI == 1 ]]; then
    read -ra first <<<"${MPI_CFLAGS//-I/-isystem } -DOMPI_SKIP_MPICXX -include mpi.h"
else
    skip "there is no MPI"
fi

# compiles COMPILER OPTION...
compiles() {
    have "$1" || return
    expect 0 '^$' "$@" -Wall -Wextra -pedantic -O2 -c -o "$scratch/caller.o" "${first[@]}" \
        -I"$top_srcdir"/include{,/communication/shmem} -include shmem.h \
        "$top_srcdir/tests/headers/caller.c"
}

for family in gcc:g++ clang:clang++; do
    compiles "${family%:*}" -std=c11
    compiles "${family%:*}" -std=c17
    compiles "${family#*:}" -std=c++17 -include algorithm -x c++
done
finish
