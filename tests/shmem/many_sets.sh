#!/bin/bash
# More active sets than a PE keeps teams for, which takes 24 PEs.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shmem/endings
ends_with 0 finalized node:24 many_sets
finish
