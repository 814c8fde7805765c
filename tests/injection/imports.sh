#!/bin/bash
# Every function that the library imports is either made to fail or listed as one that is not.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"
export LC_ALL=C

archive=${top_builddir:?}/src/.libs/libinternal.a
wraps=$top_builddir/tests/injection/wraps
[[ -f $wraps ]] || skip_all "tests/injection/walk is not part of this build"

symbols() {
    nm --portability "$@" "$archive" | awk 'NF > 1 { print $1 }' | sort -u
}

# Some flags and C libraries give a function another name.
imports=$(comm -23 <(symbols --undefined-only) <(symbols --defined-only) |
    sed -E '/^__[a-z]+san_/!s/^__(.*)_(chk|2)$/\1/; s/^__isoc[0-9]+_//')
grep -qx malloc <<<"$imports" || fail "cannot read the imports of $archive"

known() {
    sed 's/^--wrap=//' "$wraps"
    grep -v '^#' "$top_srcdir/tests/injection/infallible.txt" | xargs -n 1
}

if grep -Evx -f <(known) <<<"$imports"; then
    fail "wrap these in tests/injection/wrap_*.c, or list them in infallible.txt"
fi
finish
