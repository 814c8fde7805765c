#!/usr/bin/env bash
# The manual's links resolve, and its calls, messages, settings and options are those of the code.
# shellcheck source=tests/docs/common.sh
. "${top_srcdir:?}/tests/docs/common.sh"

run_python check_text.py "$top_builddir/tools"
