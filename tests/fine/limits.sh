#!/bin/bash
# The cap on buffers, sizes in settings, a timeout, and the end of the job.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/fine/limits
passes alone sizes_are_read_as_people_type_them
passes COMM_TIMEOUT=0.2 alone a_wait_times_out_and_the_job_goes_on
passes node:2 finalize_completes_what_is_buffered_and_closes_the_batches
# As on a machine with many cores, each thread gets a heap of its own, which keeps what is freed.
passes COMM_SHARED_MEMORY=0 COMM_BUFFER_LIMIT=4MiB MALLOC_ARENA_MAX=128 node:3 \
    many_threads_share_a_small_cap
# A sanitizer's own memory would be counted.
if [[ ${CFLAGS-} != *-fsanitize=* ]]; then
    passes COMM_SHARED_MEMORY=0 node:2 a_hundred_million_copies_without_a_fence_stay_under_the_cap
fi
finish
