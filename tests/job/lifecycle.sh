#!/bin/bash
# Starting and ending a job, and launches that must be refused.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/lifecycle
for placement in alone node:2; do
    passes $placement calls_outside_the_job_are_refused
    passes $placement init_and_finalize_nest
    passes $placement a_child_of_fork_is_refused
done
passes node:3 finalize_completes_pending_copies_and_is_a_barrier

passes PMIX_NAMESPACE=no-such-job PMIX_RANK=0 alone a_broken_launch_is_refused
for variable in PMI_SIZE WORLD_SIZE SLURM_STEP_NUM_TASKS; do
    passes $variable=2 alone a_broken_launch_is_refused
    passes $variable=1 alone the_job_is_one_locale
done
passes WORLD_SIZE=2 alone init_with_checks_its_arguments
finish
