#!/bin/bash
# Sixteen locales that start and finalize at different times, 200 times over.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

staggered_runs 200
finish
