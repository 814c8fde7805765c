#!/usr/bin/env bash
# Callers get no warning from gcc or clang, in any standard, beside MPI's and C++'s own headers.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

missing=0
first=()
if [[ $HAVE_MPI == 1 ]]; then
    read -ra first <<<"${MPI_CFLAGS//-I/-isystem } -DOMPI_SKIP_MPICXX -include mpi.h"
else
    echo "skipped: there is no MPI"
    missing=1
fi

# compiles COMPILER OPTION...
compiles() {
    if ! command -v "$1" >/dev/null; then
        echo "skipped: there is no $1"
        missing=1
        return
    fi
    expect 0 '^$' "$@" -Wall -Wextra -pedantic -O2 -c -o "$scratch/caller.o" "${first[@]}" \
        -I"$top_srcdir"/include{,/communication/shmem} -include shmem.h \
        "$top_srcdir/tests/headers/caller.c"
}

for family in gcc:g++ clang:clang++; do
    compiles "${family%:*}" -std=c11
    compiles "${family%:*}" -std=c17
    compiles "${family#*:}" -std=c++17 -include algorithm -x c++
done
exit $((faults > 0 ? 1 : missing ? 77 : 0))
