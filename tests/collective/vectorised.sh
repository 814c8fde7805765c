#!/bin/bash
# The reduction loops in the object code: each uses its unit's whole registers, and none fuses a
# product with a sum.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

[[ $(uname -m) == x86_64 ]] || skip_all "this test reads x86-64 code"
type -P objdump >/dev/null || skip_all "there is no objdump"
[[ " ${CFLAGS-} " == *" -O"[23]" "* && ${CFLAGS-} != *-fsanitize* ]] ||
    skip_all "this build is not optimised, or has a sanitizer"

objdump -d --no-show-raw-insn "${top_builddir:?}/.libs/libcommunication.so" | awk '
    function judge() {
        if (name == "") return
        loops++
        if (!packed) { print name " is not vectorised"; failed = 1 }
        if (fused) { print name " fuses"; failed = 1 }
    }
    /^[0-9a-f]+ <.*>:$/ {
        judge()
        name = $2 ~ /^<loop_.*_(avx2|avx512)>:$/ ? $2 : ""
        wide = name ~ /avx512/ ? "%zmm" : "%ymm"
        packed = fused = 0
    }
    $2 ~ /^v(p?(add|mul|min|max|cmp|and|or|xor)|pternlog)/ && index($3, wide) { packed = 1 }
    $2 ~ /^vfn?m(add|sub)/ { fused = 1 }
    END {
        judge()
        print loops " loops"
        exit failed || loops != 2 * (9 * 7 + 4 * 4 + 2 * 2)
    }' || fail "the loops are not as they should be"
