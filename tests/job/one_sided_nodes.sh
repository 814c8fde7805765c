#!/bin/bash
# Busy targets and idle jobs, across nodes.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/one_sided
passes nodes:2x1 the_target_computes
passes nodes:2x2 an_idle_locale_uses_under_a_hundredth_of_a_core
finish
