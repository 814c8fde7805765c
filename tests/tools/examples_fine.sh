#!/usr/bin/env bash
# The examples of fine-grained access, alone and on one node.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

examples_verify 1 alone
examples_verify 3 node:3
# Mapped memory is never cached, so the setting matters only without it.
examples_verify 3 --env COMM_CACHE=on --env COMM_SHARED_MEMORY=0 node:3
