#!/usr/bin/env bash
# An OpenSHMEM program builds against an installed copy, in each language and by each means.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

root=$scratch/root
make -C "$top_builddir" install DESTDIR="$root" >/dev/null || fault "make install failed"
wrapper=$(find "$root" -name comm-oshcc)
description=$(find "$root" -name communication-shmem.pc)
header=$(find "$root" -name communication.h)
[[ ! -e ${header%/*}/shmem.h ]] || fault "shmem.h would shadow another installation's"

read -ra flags <<<"-Wall -Wextra -pedantic -Werror $CFLAGS $LDFLAGS"
placement=node:2
sum=41
if ! "$top_srcdir/tests/launch" --which >/dev/null; then
    placement=alone
    sum=20
fi
cp "$top_srcdir/tests/shmem/ring.c" "$scratch"
cd "$scratch" || exit 99
cp ring.c ring.cpp

# The command must make a.out.
builds_and_runs() {
    rm -f a.out
    "$@" || fault "this failed: $*"
    expect 0 "the sum is $sum" "$top_srcdir/tests/launch" "$placement" "$scratch/a.out"
}

expect 0 '^$' "$wrapper" "${flags[@]}" -std=c99 -fPIE -c ring.c
builds_and_runs "$wrapper" "${flags[@]}" -pie -Wl,-z,relro,-z,now ring.o
builds_and_runs "${wrapper%cc}c++" "${flags[@]}" -Wold-style-cast ring.cpp
expect 0 '^other-cc .*-lcommunication-shmem' env OSHCC_COMPILER=other-cc "$wrapper" --showme

static=()
[[ -e ${description%/*}/../libcommunication-shmem.so ]] || static=(--static)
read -ra use < <(PKG_CONFIG_PATH=${description%/*} PKG_CONFIG_SYSROOT_DIR=$root \
    pkg-config "${static[@]}" --cflags --libs communication-shmem)
read -ra compiler <<<"$CC"
LD_LIBRARY_PATH=${description%/*}/..:${LD_LIBRARY_PATH-} builds_and_runs \
    "${compiler[@]}" "${flags[@]}" -std=c11 -fno-PIE -no-pie -Wl,-z,norelro ring.c "${use[@]}"

printf '#include <shmem.h>\nvoid f(float *p) { shmem_atomic_inc(p, 0); }\n' >wrong.c
expect 1 'shmem_detail_no_call_for_this_type|too many arguments' "$wrapper" -std=c11 -c wrong.c
finish
