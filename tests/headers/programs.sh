#!/bin/bash
# Programs that use the headers from C, from C++, and beside names of their own.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

for name in generic generic_cxx own_names; do
    use_program tests/headers/$name
    passes alone
done
finish
