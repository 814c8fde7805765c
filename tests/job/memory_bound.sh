#!/bin/bash
# The library's own memory does not grow with the size or number of copies.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/resources
[[ ${CFLAGS-} != *-fsanitize=* ]] || skip_all "a sanitizer's own memory would be counted"
for path in messages rma; do
    passes COMM_SHARED_MEMORY=0 COMM_NETWORK_PATH=$path node:3 \
        the_library_stays_within_its_memory_bound
done
finish
