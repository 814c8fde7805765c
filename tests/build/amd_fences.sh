#!/usr/bin/env bash
# On gfx90a a signal has its cache write-back, and a wait its invalidation.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

read -ra hipcc <<<"${HIPCC:?} --offload-arch=gfx90a"
tools=$("${hipcc[@]}" -print-resource-dir)/../../../bin

# shellcheck disable=SC2317 # `expect` calls it
inspect() {
    "${hipcc[@]}" -O2 -gline-tables-only --cuda-device-only --no-gpu-bundle-output "$@" \
        -I"$top_srcdir/include" -c "$top_srcdir/tests/build/signal_kernels.hip" -o "$scratch/code" &&
        python3 "$top_srcdir/tests/build/amd_fences.py" "$tools" "$scratch/code"
}

expect 0 '' inspect
echo '#define __builtin_amdgcn_fence(...) (void)0' >"$scratch/no_fences.h"
expect 1 'no write-back.*no invalidation' inspect -include "$scratch/no_fences.h"
finish
