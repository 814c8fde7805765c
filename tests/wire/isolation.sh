#!/bin/bash
# Who can reach a job: not another job, nor another release.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/wire/two_jobs
# It forks at once, which could leave a child a lock of the thread that this would start.
passes UCX_VFS_ENABLE=n alone
use_program tests/wire/admission
passes node:3 another_release_fails_init_everywhere
passes alone a_strange_card_fails_init
finish
