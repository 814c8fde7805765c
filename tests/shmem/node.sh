#!/bin/bash
# Every family of OpenSHMEM calls on one node.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shmem/families
passes alone heap
passes node:3 heap
passes node:2 static
passes COMM_SHARED_MEMORY=0 COMM_CACHE=on COMM_CHECK=on node:2 heap
finish
