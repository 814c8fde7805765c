#!/usr/bin/env bash
# comm-bench's reports of progress. A line that takes longer than the interval is always reported,
# so nothing here depends on the machine's speed.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

quick=("$comm_bench" --time 2ms --sizes '8,4K' --routes 'memcpy,shared-memory,gpu-ipc')

# The route that is left out does not count, and only one locale reports.
run 0 "$launch" node:2 "${quick[@]}" --progress 1ms --csv
measured 8 '(memcpy|shared-memory),'
lines 9 out .
lines 8 err '^comm-bench: measuring [1-8] of 8 \(.*\), about [0-9]+ (s|min) left$'
once err ' 1 of 8 \(memcpy put of 8 B\)'
once err ' 8 of 8 \(shared-memory get of 4 KiB\)'

run 0 "$launch" alone "${quick[@]}" --progress 1ms --operations get
lines 2 err '^comm-bench: measuring [12] of 2 \(memcpy get '
lines 0 out measuring

for interval in 60min never; do
    run 0 "$launch" alone "${quick[@]}" --progress "$interval"
    lines 0 err .
done

# A long run says so at once, unasked.
exec 3< <(exec "$comm_bench" --routes memcpy --sizes 8 --time 90s 2>&1 >/dev/null)
read -r report <&3 || true
kill "$!"
[[ $report == 'comm-bench: measuring 1 of 2 (memcpy put of 8 B), about 3 min left' ]] ||
    fail "the first report is '$report'"
