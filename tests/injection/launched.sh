#!/bin/bash
# Each call to PMIx fails once in comm_init, under the real launcher.
# shellcheck source=tests/injection/common.sh
. "${top_srcdir:?}/tests/injection/common.sh"

walk --pmix host/init -- "$top_srcdir/tests/launch" node:3
finish
