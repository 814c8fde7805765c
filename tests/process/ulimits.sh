#!/bin/bash
# Low limits on descriptors, addresses and locked memory.
# shellcheck source=tests/process/common.sh
. "${top_srcdir:?}/tests/process/common.sh"

use_program tests/process/ulimits
passes COMM_SHARED_MEMORY=0 node:4 a_low_soft_limit_on_descriptors_is_raised
passes alone an_allocation_that_cannot_be_checked_is_refused
passes TEST_SPARE=64 COMM_SHARED_MEMORY=0 node:4 few_descriptors
ends_with 1 'starting PMIx .* ulimit -n' TEST_SPARE=2 node:2 few_descriptors
ends_with 1 'locale 1.*starting UCX .* ulimit -n' TEST_SPARE=20 TEST_LOCALE=1 node:2 few_descriptors
for spare in 0 2; do
    works_or_names 'ulimit -n' TEST_SPARE=$spare TEST_LOCALE=1 node:3 few_descriptors_after_init
done
works_or_names 'ulimit -n.*-l|ulimit -l' COMM_NETWORK_PATH=rma node:2 no_locked_memory

# A sanitizer needs terabytes of addresses.
if ! is_sanitized; then
    passes TEST_SPARE=512 node:3 few_addresses
    ends_with 1 'starting PMIx .* ulimit -v' TEST_SPARE=4 node:2 few_addresses
    for spare in 48 100 160; do
        works_or_names 'ulimit -v' TEST_SPARE=$spare TEST_LOCALE=1 node:3 few_addresses
    done
    for spare in 8 20; do
        works_or_names 'ulimit -v' TEST_SPARE=$spare TEST_LOCALE=1 node:3 few_addresses_after_init
    done
fi

use_program tests/process/unregistered
ends_with 0 'ulimit -l is .* falling back to active messages' COMM_NETWORK_PATH=rma \
    COMM_SHARED_MEMORY=0 node:2 copies_go_by_messages
ends_with 0 'ulimit -l is unlimited;' TEST_UNLIMITED=1 COMM_NETWORK_PATH=rma \
    COMM_SHARED_MEMORY=0 node:2 copies_go_by_messages
finish
