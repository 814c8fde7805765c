#!/bin/bash
# A locale that runs out of address space, and locales that cannot share memory.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/resources
passes node:3 an_allocation_that_one_locale_cannot_map_fails_on_all
passes node:3 locales_that_cannot_share_memory_fall_back_and_say_so_once
finish
