#!/bin/bash
# One locale ends the whole job: by comm_abort, by COMM_ON_ERROR, and by failing a test.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/lifecycle
export TEST_JOB_TIMEOUT=30
ends_with 7 'locale 0: .*lifecycle.c' TEST_EXIT_CODE=7 alone one_locale_aborts
ends_with 1 'locale 0: .*lifecycle.c' TEST_EXIT_CODE=0 alone one_locale_aborts
ends_with 7 'locale 2: .*lifecycle.c' TEST_EXIT_CODE=7 node:3 one_locale_aborts
ends_with 0 'locale 1: .*987654' COMM_ON_ERROR=print node:2 one_locale_makes_an_error
ends_with failure 'locale 1: .*987654' COMM_ON_ERROR=abort node:2 one_locale_makes_an_error
ends_with failure 'FAILED one_locale_fails on locale 1: .*on purpose' node:2 one_locale_fails
ends_with failure 'FAILED one_locale_hangs on locale .*hangs' TEST_TIMEOUT=1 node:2 one_locale_hangs
finish
