#!/usr/bin/env bash
# Every symbol of symbols.txt is still exported, with its type, and every export is listed there.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

stored=$top_srcdir/tests/abi/symbols.txt
shared=$top_builddir/.libs/libcommunication.so
read -ra compile <<<"$CC"

expect 0 '^$' "${compile[@]}" -fsyntax-only -I"$top_srcdir/include" -include communication.h \
    -include communication/detail/device/layout.h -x c "$stored"

if [[ ! -e $shared ]]; then
    skip "the shared library is not part of this build"
    finish
fi
diff <(sed -nE 's/^[^(]*\b(communication_[a-z0-9_]+)[(;].*/\1/p' "$stored" | sort) \
    <(nm --dynamic --defined-only --without-symbol-versions --just-symbols "$shared" |
        grep '^communication_' | sort) ||
    fault "a stored symbol has gone (<), or a new one must be added to symbols.txt (>)"
finish
