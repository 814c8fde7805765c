#!/bin/bash
# Each call fails on each locale, in each step of each scenario, and the first few times it is made.
# shellcheck source=tests/injection/common.sh
. "${top_srcdir:?}/tests/injection/common.sh"

walk --thorough 'host/*' 'unbreakable/*' 'diagnosed/*'
walk --thorough --lasting 'host/*' 'diagnosed/*'
walk host/init -- "$top_srcdir/tests/launch" node:3
walk --thorough --pmix host/init -- "$top_srcdir/tests/launch" node:3
use_standin
walk --thorough 'gpu/*' 'guarded/*'
walk --lasting 'gpu/*' 'guarded/*'
finish
