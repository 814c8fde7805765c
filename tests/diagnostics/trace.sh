#!/bin/bash
# COMM_TRACE: one well-formed file, bounded memory, and every way of failing to write it.
# shellcheck source=tests/diagnostics/common.sh
. "${top_srcdir:?}/tests/diagnostics/common.sh"

command -v python3 >/dev/null || skip_all "reading the trace needs python3"
cd "$scratch"

holds_only() {
    [[ $(ls -A) == "$1" ]] || fail "the folder holds: $(ls -A)"
}

runs 'COMM_TRACE= My Trace.json ' nodes:2x2 traced
holds_only 'My Trace.json'
python3 "$top_srcdir/tests/diagnostics/read_trace.py" 'My Trace.json' 4
rm 'My Trace.json'

runs COMM_TRACE=On alone traced
python3 "$top_srcdir/tests/diagnostics/read_trace.py" comm-trace.json 1
rm comm-trace.json

# A sanitizer's own memory grows with the work.
[[ ${CFLAGS-} == *-fsanitize* ]] || runs COMM_TRACE=/dev/null node:2 many

echo old >trace.json
runs COMM_TRACE=trace.json node:2 full_trace
printed 1 'locale 0: .*cannot write COMM_TRACE to "trace.json": File too large'
runs COMM_TRACE=trace.json node:2 full_spill
printed 1 'locale 1: .*no trace was written.*TMPDIR'
holds_only trace.json
[[ $(<trace.json) == old ]] || fail "a failure changed the earlier file"
runs COMM_TRACE=/dev/full alone full_device
printed 1 'No space left on device'

runs COMM_TRACE=missing/trace.json node:2 refused
printed 2 'cannot write COMM_TRACE to "missing/trace.json": No such file'
runs COMM_TRACE=other.json TMPDIR=missing alone refused
printed 1 'needs a temporary file in "missing"'
runs COMM_TRACE=. alone refused
printed 1 'Is a directory'
runs COMM_CHECK=maybe alone refused
printed 1 'COMM_CHECK is "maybe"'
for setting in COMM_CHECK=on COMM_REPORT=on COMM_TRACE=other.json; do
    runs node:2 refused "$setting"
    printed 2 "${setting%=*} is set on locale 1 and not on locale 0"
done
holds_only trace.json
finish
