#!/bin/bash
# Each call fails once in init, allocation, exposure and copies of host memory.
# shellcheck source=tests/injection/common.sh
. "${top_srcdir:?}/tests/injection/common.sh"

walk 'host/*' 'diagnosed/*'
# By itself, since its calls are those of host/blocking.
walk 'unbreakable/*'
walk --lasting host/init host/allocation host/words host/strided
finish
