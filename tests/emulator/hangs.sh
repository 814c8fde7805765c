#!/bin/bash
# The emulator reports what would hang or fault on a card, and says where.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

export STANDIN_HANG_SPINS=200
use_emulator tests/emulator/selftest 32
passes alone ticket_queue
use_emulator tests/emulator/selftest 64
ends_with failure 'hang: lanes spin' alone ticket_queue
ends_with failure 'hang: lanes spin' alone sibling_spin
ends_with failure 'wave 0, lanes 0x0*7f,' alone sibling_spin
ends_with failure 'hang: lanes wait' alone split_ballot
ends_with failure 'hang: lanes wait' alone split_barrier
ends_with failure '16 bytes at .* is misaligned' alone misaligned_pair
ends_with failure 'not in memory that device 0 reaches' alone pageable_memory
ends_with failure 'the kernel has read it' alone host_access
finish
