#!/bin/bash
# Every low limit on descriptors and addresses, on one locale.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_program tests/process/ulimits
for sharing in on off; do
    job=("COMM_SHARED_MEMORY=$sharing" TEST_LOCALE=1 node:4)
    for spare in {0..60..3}; do
        works_or_names 'ulimit -n' "TEST_SPARE=$spare" "${job[@]}" few_descriptors
    done
    for spare in {0..6}; do
        works_or_names 'ulimit -n' "TEST_SPARE=$spare" "${job[@]}" few_descriptors_after_init
    done
    # A sanitizer needs terabytes of addresses.
    is_sanitized && continue
    for spare in {0..280..4}; do
        works_or_names 'ulimit -v' "TEST_SPARE=$spare" "${job[@]}" few_addresses
    done
    for spare in {0..60..3}; do
        works_or_names 'ulimit -v' "TEST_SPARE=$spare" "${job[@]}" few_addresses_after_init
    done
done
# Each locale starts, and runs out while its peers connect. UCX may then abort.
TEST_JOB_TIMEOUT=60 ends_with failure 'ulimit -n' TEST_SPARE=44 COMM_SHARED_MEMORY=0 node:28 \
    few_descriptors
finish
