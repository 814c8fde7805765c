#!/bin/bash
# COMM_REPORT: its counts, and advice where they support it and only there.
# shellcheck source=tests/diagnostics/common.sh
. "${top_srcdir:?}/tests/diagnostics/common.sh"

runs 'COMM_REPORT= ON ' COMM_SHARED_MEMORY=off node:2 slow
printed 1 '^communication: report on 2 locales'
printed 1 '^  network +6000 +48000 '
printed 1 '^  in collectives +4 +0 '
printed 1 '^  locale 1 +6000 +48000  locale 0$'
printed 1 ' 1200 +9600  put.c:1 comm_copy$'
advised put.c '1200 blocking 8-byte network copies .*COMM_UNORDERED'
advised scatter.c '1200 blocking 8-byte network copies .*COMM_UNORDERED'
advised add.c '1200 blocking 8-byte network atomics .*COMM_UNORDERED'
advised lone.c '1200 small nonblocking network copies .*COMM_UNORDERED'
advised miss.c 'only 0 of 1200 cached reads hit'
advised idle.c 'imbalance: .* locale 0 only'

runs COMM_REPORT=on COMM_SHARED_MEMORY=off node:2 scan
advised scan.c '1050 of 1200 small network reads .*COMM_CACHED'

runs COMM_REPORT=on COMM_SHARED_MEMORY=off node:2 fences
advised fence.c "the job's 2400 fences had only 2400 calls"

runs COMM_REPORT=on COMM_SHARED_MEMORY=off node:2 good
printed 1 '^  network +2400 +19200 '
printed 1 '^  memcpy +1200 +9600 '
printed 0 'advice: [^i]'

runs COMM_REPORT=on node:10 hot_spot
printed 1 'advice: locale 0 is the target of 99%'
printed 8 '^  locale [0-9] '
printed 1 '^  2 more +2 +16$'

runs COMM_REPORT=true nodes:2x2 counters
runs COMM_REPORT=off COMM_TRACE=' None' alone good
printed 0 .

runs node:2 inline_path
printed 2 '^copies inline: 1, lanes inline: 1$'
runs COMM_REPORT=on node:2 inline_path
printed 2 '^copies inline: 0, lanes inline: 0$'
finish
