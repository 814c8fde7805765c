#!/bin/bash
# Sixteen locales that start and finalize at different times.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

staggered_runs 4
finish
