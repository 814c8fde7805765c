#!/bin/bash
# The Fortran example.
# shellcheck source=tests/abi/common.sh
. "${top_srcdir:?}/tests/abi/common.sh"

command -v gfortran >/dev/null || skip_all "there is no gfortran"
program=$(mktemp -p "$top_builddir")
trap 'rm -f "$program"' EXIT
gfortran -std=f2018 -Wall -Wextra -Werror "$top_srcdir/examples/hello.f90" -L"$libraries" \
    -lcommunication -o "$program"
each_hears_the_previous node:3
