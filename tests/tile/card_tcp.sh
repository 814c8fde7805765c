#!/bin/bash
# A real GPU, shared by up to four locales over TCP.
# shellcheck source=tests/tile/common.sh
. "${top_srcdir:?}/tests/tile/common.sh"

use_shared_card
for locales in $(card_locales); do
    passes COMM_SHARED_MEMORY=0 "node:$locales" moves exact collectives reuse bytes refusals large
done
gemms_verify 1 COMM_SHARED_MEMORY=0 node:2
finish
