#!/usr/bin/env bash
# An installation under DESTDIR can be used where it lies, and uninstalling leaves no file.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

root=$scratch/root
make -C "$top_builddir" install DESTDIR="$root" >/dev/null || fault "make install failed"
description=$(find "$root" -name communication.pc -printf '/%P')
status=0
bash "$top_srcdir/tests/build/use_installed.sh" "${description%/*/*}" "$root" || status=$?
((status == 0 || status == 77)) || fault "the installation cannot be used"

make -C "$top_builddir" uninstall DESTDIR="$root" >/dev/null || fault "make uninstall failed"
! find "$root" ! -type d | grep . || fault "make uninstall left these"
exit $((faults > 0 ? 1 : status))
