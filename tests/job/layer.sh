#!/bin/bash
# Conditions, polls, and teams that their members make.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/layer
passes node:3
passes COMM_SHARED_MEMORY=0 COMM_CHECK=on node:4
finish
