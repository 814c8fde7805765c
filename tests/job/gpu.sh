#!/bin/bash
# Finding GPU memory, fallbacks and failures, on the stand-in runtime.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

use_program tests/job/gpu
use_standin
passes STANDIN_FORBID_START=1 node:2 a_host_only_program_never_loads_the_runtime
passes STANDIN_CLAIMED_DEVICES=65 alone too_many_devices_are_refused
passes node:2 a_gpu_first_touched_after_init_is_recognised
passes alone a_freed_address_may_return_as_the_other_kind
passes node:2 two_devices_copy_to_each_other
passes STANDIN_NO_PEER_ACCESS=1 node:2 two_devices_copy_to_each_other
passes STANDIN_REFUSE_IPC=export node:3 refused_ipc_falls_back_and_says_so_once
passes STANDIN_REFUSE_IPC=open node:3 refused_ipc_falls_back_and_says_so_once
passes COMM_GPU_DIRECT=on COMM_SHARED_MEMORY=0 UCX_TLS=tcp,self node:2 a_ucx_without_gpus_is_named_once

export STANDIN_FAIL_COPY_BYTES=12345
passes STANDIN_COPY_DELAY_US=2000 alone a_failed_gpu_copy_reaches_wait_and_fence
passes COMM_ON_ERROR=quiet alone an_old_failed_handle_never_yields_success
passes COMM_SHARED_MEMORY=0 node:2 a_failure_on_the_targets_gpu_reaches_the_origin
finish
