#!/usr/bin/env bash
# Every public call and tool has an installed man page, and the formatters find no fault in them.
# shellcheck source=tests/docs/common.sh
. "${top_srcdir:?}/tests/docs/common.sh"

[[ -n ${MAN_PAGES-} ]] || skip_all "this build has no man pages; configure's summary says why"
root=$(mktemp -d)
trap 'rm -r "$root"' EXIT
make --silent install-data-local DESTDIR="$root" mandir=
run_python check_man_pages.py "$root"

cd "$root"
mapfile -t pages < <(grep --files-without-match '^\.so ' man?/*)
if command -v mandoc >/dev/null; then
    mandoc -Tlint -Wwarning "${pages[@]}" || fail "mandoc finds fault"
else
    echo "skipped: there is no mandoc"
    skipped=1
fi
if [[ $(man --version 2>/dev/null) == man\ 2.* ]]; then
    export LC_ALL=C.UTF-8 MANWIDTH=80
    for page in "${pages[@]}"; do
        warnings=$(man --warnings --local-file "$page" 2>&1 >/dev/null)
        [[ -z $warnings ]] || fail "$page: $warnings"
    done
    [[ $(man -M . comm_copy_bytes) == *SYNOPSIS*'comm_copy_bytes(void *dst'* ]] ||
        fail "an alias does not lead to its page"
    [[ $(man -M . 3 load_tile) == *'load_tile(tile, src'* ]] ||
        fail "a call on tiles does not lead to their guide"
else
    echo "skipped: there is no man-db"
    skipped=1
fi

make --silent -C "$top_builddir" uninstall-local DESTDIR="$root" mandir=
! find . -type f | grep . || fail "uninstalling left these"
finish
