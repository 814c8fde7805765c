#!/bin/bash
# An NVIDIA card under compute-sanitizer. These suites have buffers of exactly a tensor's size.
# shellcheck source=tests/tile/common.sh
. "${top_srcdir:?}/tests/tile/common.sh"

use_shared_card
[[ $COMM_GPU_RUNTIME == cuda ]] || skip_all "compute-sanitizer needs an NVIDIA card"
checked=(--error-exitcode 1 "$program" exact collectives)
program=$(type -P compute-sanitizer) || skip_all "there is no compute-sanitizer"
passes alone "${checked[@]}" views refusals
for locales in $(card_locales); do
    ((locales > 1)) || continue
    passes "node:$locales" "${checked[@]}"
    passes COMM_SHARED_MEMORY=0 "node:$locales" "${checked[@]}"
done
finish
