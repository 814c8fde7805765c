#!/bin/bash
# A profiling signal, and threads that exit with copies buffered.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_program tests/process/threads
passes COMM_GPU_RUNTIME=none node:3 a_profiling_signal_breaks_nothing
passes COMM_GPU_RUNTIME=none COMM_TIMEOUT=60 nodes:2x1 a_profiling_signal_breaks_nothing
for test in what_exited_threads_buffered_arrives_with_no_further_call \
    finalize_completes_what_exited_threads_buffered a_thread_may_exit_during_finalize; do
    passes node:2 $test
    passes COMM_SHARED_MEMORY=0 COMM_CHECK=on node:2 $test
done
finish
