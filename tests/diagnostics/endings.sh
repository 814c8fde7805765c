#!/bin/bash
# The diagnostics when finalize races with other threads, fails, or never comes.
# shellcheck source=tests/diagnostics/common.sh
. "${top_srcdir:?}/tests/diagnostics/common.sh"

all=(COMM_CHECK=on COMM_REPORT=on COMM_TRACE=/dev/null)

# glibc then overwrites what is freed.
runs "${all[@]}" MALLOC_PERTURB_=165 alone racing
printed 1 ' held.c:1 comm_copy$'

expect_failed_finalize
runs COMM_REPORT=on alone unfinished
printed 1 'no output from COMM_REPORT, since the program ended without its last comm_finalize'
runs "${all[@]}" COMM_TIMEOUT=3 node:2 too_late
printed 1 'no output from COMM_REPORT or COMM_TRACE, since not every locale'
finish
