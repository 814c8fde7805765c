#!/usr/bin/env bash
# The benchmark's plots, from fixed results.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

command -v python3 >/dev/null || skip "the benchmark's plots need python3"
command -v gnuplot >/dev/null || skip "the benchmark's plots need gnuplot"
PYTHONPATH=$top_srcdir/bench python3 -B "$top_srcdir/tests/tools/bench_plots.py" "$scratch"
