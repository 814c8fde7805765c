#!/usr/bin/env bash
# A kernel with one small copy stays light enough for full occupancy.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

most_registers=48

read -ra nvcc <<<"${NVCC:?}"
"${nvcc[@]}" -std=c++17 -O2 -arch=sm_90 -cubin -Xptxas -v -I"$top_srcdir/include" \
    -I"$top_srcdir/examples/cuda" -x cu "$top_srcdir/tests/build/one_copy.hip" \
    -o "$scratch/code" 2>&1 | tee "$scratch/report" || fault "it does not compile"

registers=$(sed -nE "/entry function 'one_copy'/,/Used/s/.*Used ([0-9]+) registers.*/\1/p" \
    "$scratch/report")
((${registers:-most_registers + 1} <= most_registers)) ||
    fault "it takes ${registers:-an unknown number of} registers, and $most_registers are allowed"
grep -q 'bytes spill' "$scratch/report" || fault "ptxas says nothing of spills"
! grep -E '[1-9][0-9]* bytes spill' "$scratch/report" || fault "it spills"
finish
