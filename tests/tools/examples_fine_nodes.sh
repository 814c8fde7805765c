#!/usr/bin/env bash
# The examples of fine-grained access, with peers on this node and on another.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

examples_verify 4 nodes:2x2
