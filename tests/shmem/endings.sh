#!/bin/bash
# How OpenSHMEM jobs end, and the specification's variables.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/shmem/endings
expect_failed_finalize

ends_with 1 'PE 0: shmem_long_p: PE 2 does not exist; use 0 to 1' node:2 bad_pe
ends_with 1 'shmem_getmem: the address 0x[0-9a-f]+ is not symmetric' node:2 stack
ends_with 1 'shmem_long_p: the address 0x[0-9a-f]+ is not symmetric' node:2 constant
ends_with 1 'shmem_(putmem|quiet): range is outside' node:2 overrun
ends_with 1 'shmem_barrier: this PE is not in the active set' node:2 outsider
ends_with 1 'shmem_malloc: the PEs asked for different sizes' node:2 sizes
ends_with 1 'shmem_long_atomic_fetch: PE -1 does not exist' alone negative_pe
ends_with 1 'shmem_long_atomic_fetch: PE 1 does not exist' alone constant_pe
ends_with 1 'shmem_long_atomic_swap: the address 0x[0-9a-f]+ is not symmetric' alone constant_swap
ends_with 1 'shmem_ctx_long_p: the context is SHMEM_CTX_INVALID' alone context
ends_with 1 "shmem_ctx_long_p: PE 5 does not exist in the context's team" alone team_pe
ends_with 1 'shmem_long_wait_until: 17 is no comparison' alone comparison
ends_with 1 'shmem_free: 0x[0-9a-f]+ is not the start of a block' alone free
ends_with 1 'shmem_clear_lock: this PE does not hold the lock' alone unlock
ends_with 1 'shmem_long_p: .*call shmem_init first' alone early
ends_with 1 'shmem_barrier_all: called after shmem_finalize' alone late
ends_with 1 'shmem_long_wait_until_any: timed out' COMM_TIMEOUT=0.1 alone wait_in_vain

ends_with 0 'the word is 41' COMM_SHARED_MEMORY=0 node:2 start_pes
# srun has the status of the PEs that it kills.
if is_under_slurm; then status=failure; else status=0; fi
ends_with $status 'PE 1 was flushed' node:3 global_exit 0
ends_with 5 'PE 1 was flushed' node:2 global_exit 5
ends_with 6 '' alone exit_beside_reader
ends_with 7 'PE 1 answered 0' node:3 exit_beside_stuck_stream
ends_with failure '' node:2 failure
ends_with 1 'shmem_barrier_all: |exit: ' node:2 early_exit
ends_with 1 'shmem_barrier_all: |exit: ' COMM_SHARED_MEMORY=0 node:2 early_exit

ends_with 0 'OpenSHMEM 1\.5' SHMEM_VERSION= alone
ends_with 0 'SHMEM_SYMMETRIC_SIZE +accepted' SMA_INFO=1 alone
ends_with 0 'PE 0 of 1 is process' SHMEM_DEBUG=1 alone
ends_with 0 finalized SHMEM_SYMMETRIC_SIZE=.5kk SMA_SYMMETRIC_SIZE=bad alone
ends_with 0 finalized SHMEM_SYMMETRIC_SIZE= alone
ends_with 1 'shmem_init: SHMEM_SYMMETRIC_SIZE is not a size' SHMEM_SYMMETRIC_SIZE=-1G alone
ends_with 1 'shmem_init: .*COMM_TIMEOUT' COMM_TIMEOUT=soon alone
ends_with 0 'shmem_init_thread: .*COMM_TIMEOUT' COMM_TIMEOUT=soon node:2 init_thread COMM_TIMEOUT
ends_with 0 'shmem_init_thread: SHMEM_SYMMETRIC_SIZE is not a size' SMA_SYMMETRIC_SIZE=bad alone \
    init_thread SMA_SYMMETRIC_SIZE
finish
