#!/usr/bin/env bash
# A dependency that was asked for and is missing stops configure, with the package's name.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

# configure refuses a source tree that was configured in place, so it gets a view without that.
mkdir "$scratch/source" "$scratch/build"
for entry in "$top_srcdir"/*; do
    [[ $entry == */config.status ]] || ln -s "$entry" "$scratch/source/"
done
cd "$scratch/build" || exit 99

# The options of the real build locate whatever is not under test. The first run fills the cache.
eval "options=($("$top_builddir/config.status" --config))"
# shellcheck disable=SC2154,SC2317
configure() {
    ../source/configure "${options[@]}" --srcdir=../source --config-cache --no-create --quiet "$@"
}

expect 0 '' configure --without-{hip,cuda,check,mpi,oshmem}
expect 1 'no usable UCX in /nonexistent.*libucx-dev' configure --with-ucx=/nonexistent
expect 1 'no usable PMIx in /nonexistent.*libpmix-dev' configure --with-pmix=/nonexistent
expect 1 'no usable HIP in /nonexistent.*libamdhip64-dev' configure --with-hip=/nonexistent
expect 1 'no usable CUDA in /nonexistent.*nvidia-cuda-toolkit' configure --with-cuda=/nonexistent
expect 1 'cannot be built without UCX' configure --without-ucx
finish
