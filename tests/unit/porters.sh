#!/bin/bash
# How a chore is shared out.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/unit/porters
passes COMM_COPY_THREADS=2 alone a_late_porter_is_awaited_and_then_all_rest
passes COMM_COPY_THREADS=4 alone chores_of_several_threads_are_whole_through_finalize
finish
