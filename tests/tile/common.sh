# shellcheck shell=bash
# What the scripts on tiles share.
# shellcheck source=tests/tools/kernels.sh
. "${top_srcdir:?}/tests/tools/kernels.sh"

# For a card that its locales take turns on. TILE_LOCALES narrows the sizes of job that are tried.
use_shared_card() {
    use_card tests/tile/tile
    export COMM_TIMEOUT=60 TEST_TIMEOUT=${TEST_TIMEOUT:-300}
    TEST_JOB_TIMEOUT=600
}

card_locales() {
    echo "${TILE_LOCALES:-1 2 3 4}"
}

# gemms_verify LAST_LOCALE, then the arguments of `start`. Any wrong locale fails the job.
gemms_verify() {
    use_kernels examples/gemm_all_reduce
    ends_with 0 "^locale $1 summed .*: verified$" "${@:2}"
    use_kernels examples/all_gather_gemm
    ends_with 0 "^locale $1 multiplied .*: verified$" "${@:2}"
}

# Each workload checks its own data, and they run in order, so the last one's line stands for all.
tile_benchmarks_verify() {
    use_kernels bench/ours-kernels
    ends_with 0 '^count tile-collectives:4096 reduce-scatter-bytes 65536$' node:2 0.0001 \
        tile-{copy,transpose,ragged}:4096 tile-collectives:4096
    ends_with 0 '^done tile-gemm:65536$' alone 0.0001 tile-gemm:65536
}
