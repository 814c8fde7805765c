#!/bin/bash
# The checks that an owner makes of the shapes that it is sent.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shapes/owner
passes node:2
finish
