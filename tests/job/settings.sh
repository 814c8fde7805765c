#!/bin/bash
# Settings, as people type them.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/settings
passes alone good_values_are_accepted
passes alone bad_values_are_refused_by_name
passes alone a_long_message_is_one_write
passes alone unknown_names_get_the_nearest_one
passes COMM_ON_ERROR=Quiet alone quiet_errors_are_only_returned
passes node:3 a_bad_value_on_one_locale_fails_all
passes COMM_SHARED_MEMORY=False node:2 shared_memory_off_keeps_nodes_and_teams
passes COMM_GPU_RUNTIME=none node:2 gpu_memory_is_refused_without_a_runtime
finish
