#!/bin/bash
# The same for GPU memory, on the stand-in runtime.
# shellcheck source=tests/injection/common.sh
. "${top_srcdir:?}/tests/injection/common.sh"

use_standin
walk gpu/{allocation,exposure,blocking,nonblocking,unordered,words,cached,strided,gather} \
    guarded/{allocation,blocking,unordered}
finish
