#!/bin/bash
# The Python example, which starts its own job.
# shellcheck source=tests/abi/common.sh
. "${top_srcdir:?}/tests/abi/common.sh"

program=$(python3 -c 'import ctypes, sys; print(sys.executable)') || skip_all "there is no python3"
each_hears_the_previous alone "$top_srcdir/examples/hello.py" 3
