#!/bin/bash
# One to nine locales of a node on the emulator, with each other's memory mapped.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/tile/tile 32
passes alone views moves exact collectives refusals
passes node:3 moves reuse bytes refusals
for locales in 5 7 9; do
    passes "node:$locales" collectives
done
use_emulator tests/tile/tile 64
passes node:2 exact collectives
passes COMM_TIMEOUT=1 node:2 timeouts
for locales in 4 6 8; do
    passes "node:$locales" collectives
done
finish
