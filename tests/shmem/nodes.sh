#!/bin/bash
# Every family of OpenSHMEM calls between nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shmem/families
passes nodes:2x2 heap
passes nodes:2x1 static
finish
