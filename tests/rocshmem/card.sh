#!/bin/bash
# rocSHMEM's calls on a real GPU: alone, and shared by two PEs with and without IPC.
# shellcheck source=tests/rocshmem/common.sh
. "${top_srcdir:?}/tests/rocshmem/common.sh"

use_card tests/rocshmem/rocshmem
export COMM_TIMEOUT=20
passes alone
passes node:2
passes COMM_SHARED_MEMORY=0 node:2
mistakes_end_the_job
finish
