#!/bin/bash
# 64 locales on 8 nodes work, and for neighbour traffic each pays no more than one of 8 does.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"
# shellcheck source=tests/scale/costs.sh
. "$top_srcdir/tests/scale/costs.sh"

use_program tests/scale/scale
measure few nodes:8x1 ring barrier
measure many nodes:8x8 ring barrier all_to_all histogram

grows_by_at_most 0 neighbours connections
# UCX may keep a second socket to a peer, if both connected at once.
grows_by_at_most "$(cost few neighbours connections)" neighbours descriptors
# Only the tables with an entry for each locale grow. UCX varies a little from run to run.
each=256
# PMIx 5 keeps every locale's data in each process. 4 and 7 do not.
[[ $("$top_srcdir/tests/launch" alone "${top_builddir:?}/tools/comm-info") != *"PMIx "[56]* ]] || each=4096
grows_by_at_most $((56 * each)) init heap
grows_by_at_most $((256 << 10)) neighbours heap
# A sanitizer keeps what has been freed.
is_sanitized || grows_by_at_most $((512 << 10)) neighbours private
# A locale touches a few pages of each of the seven others on its node.
grows_by_at_most $((7 * 16 * $(getconf PAGESIZE))) neighbours shared
finish
