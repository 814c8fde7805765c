#!/bin/bash
# The examples that are whole applications. Any wrong locale fails its job.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

examples=(bucket_sort jacobi)
# ThreadSanitizer cannot see how the OpenMP runtime orders its threads.
threads=3
[[ ${CFLAGS-} != *-fsanitize=thread* ]] || threads=1
[[ ! -x ${top_builddir:?}/examples/breadth_first ]] && skipped=1 || examples+=(breadth_first)

for example in "${examples[@]}"; do
    use_program "examples/$example"
    openmp=("OMP_NUM_THREADS=$threads" OMP_WAIT_POLICY=passive)
    ends_with 0 '^locale 0 .*: verified$' "${openmp[@]}" alone
    ends_with 0 '^locale 2 .*: verified$' "${openmp[@]}" COMM_CHECK=on node:3
    ends_with 0 '^locale 3 .*: verified$' "${openmp[@]}" nodes:2x2
done
finish
