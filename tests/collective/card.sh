#!/bin/bash
# Collectives on a real GPU, which the locales share.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/collective/collective
start alone --find-gpu
passes node:3 --gpu sizes types pending refusals streams
passes COMM_SHARED_MEMORY=0 node:2 --gpu sizes types streams
finish
