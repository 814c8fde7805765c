#!/bin/bash
# A real GPU, shared by up to four locales through IPC.
# shellcheck source=tests/tile/common.sh
. "${top_srcdir:?}/tests/tile/common.sh"

use_shared_card
passes alone views
for locales in $(card_locales); do
    passes "node:$locales" moves exact collectives reuse bytes refusals large
done
passes COMM_TIMEOUT=2 node:2 timeouts
gemms_verify 2 node:3
tile_benchmarks_verify
finish
