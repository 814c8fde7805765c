#!/bin/bash
# The emulator over TCP: to all other locales, and to those on another node.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_emulator tests/tile/tile 64
passes COMM_SHARED_MEMORY=0 node:3 collectives bytes
use_emulator tests/tile/tile 32
passes COMM_SHARED_MEMORY=0 node:2 moves refusals failed-adds
passes nodes:2x2 collectives
finish
