#!/bin/bash
# rocSHMEM's calls on the emulator, by IPC and across nodes.
# shellcheck source=tests/rocshmem/common.sh
. "${top_srcdir:?}/tests/rocshmem/common.sh"

use_emulator tests/rocshmem/rocshmem 64
passes nodes:2x2
use_emulator tests/rocshmem/rocshmem 32
passes COMM_CHECK=1 node:2
mistakes_end_the_job
finish
