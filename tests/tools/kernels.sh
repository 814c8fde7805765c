# shellcheck shell=bash
# Runs the examples and benchmarks that have kernels. `use` is use_card or use_emulator, with its
# arguments after the program.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

TEST_JOB_TIMEOUT=${TEST_JOB_TIMEOUT:-120}
use=(use_card)

use_kernels() {
    "${use[0]}" "$1" "${use[@]:1}"
}

# examples_verify LAST_LOCALE, then the arguments of `start`. Any wrong locale fails the job.
examples_verify() {
    use_kernels examples/producer_consumer
    ends_with 0 "^locale $1 got 12 messages .*: verified$" "${@:2}"
    use_kernels examples/stencil
    ends_with 0 "^locale $1 took 6 steps .*: verified$" "${@:2}"
    use_kernels examples/experts
    ends_with 0 "^locale $1 routed .* and [1-9][0-9]* of .* empty: verified$" "${@:2}"
}

# Each workload checks its own data, and they run in order, so the last one's line stands for all.
benchmarks_verify() {
    use_kernels bench/ours-kernels
    ends_with 0 '^count kernel-registers:8 local-bytes [0-9]' alone 0.0001 \
        kernel-block-{aligned,misaligned}:32768 kernel-random-put:32768 kernel-put-fence:64 kernel-registers
    ends_with 0 '^time kernel-tcp-unordered:4096 copy [0-9]' COMM_SHARED_MEMORY=0 node:2 0.0001 \
        kernel-tcp-{put,get}:64 kernel-tcp-unordered:4096
}
