#!/bin/bash
# The reduction loops, C++, and collectives in jobs that are disturbed.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/generic
passes node:2

use_program tests/collective/loops
passes alone

use_program tests/collective/disturbed
passes COMM_SHARED_MEMORY=0 node:3 letters_may_overtake_each_other
passes node:2 a_member_that_may_not_borrow_sends_all_back_to_the_board
passes node:3 finalize_completes_what_is_pending
passes node:2 a_team_that_a_thread_is_in_can_be_neither_entered_nor_freed
for shared in 1 0; do
    passes COMM_TIMEOUT=30 COMM_SHARED_MEMORY=$shared node:2 \
        a_member_that_comes_too_late_writes_nothing_and_loses_nobody
done
passes COMM_TIMEOUT=30 node:2 the_board_of_a_split_that_timed_out_is_not_used_again
expect_failed_finalize
passes COMM_TIMEOUT=30 node:2 a_broadcast_to_a_lost_member_fails
passes COMM_TIMEOUT=0.7 node:3 a_missing_member_times_out_the_team
passes COMM_TIMEOUT=0.7 COMM_SHARED_MEMORY=0 node:2 a_missing_member_times_out_the_team
finish
