#!/usr/bin/env bash
# The manual's programs print what it says, through shared memory and over the network. Its
# fragments compile, and so does a call made from each prototype in its synopses.
# shellcheck source=tests/docs/common.sh
. "${top_srcdir:?}/tests/docs/common.sh"

shown=tests/docs/shown
rm -rf $shown
trap 'rm -rf $shown' EXIT
run_python extract.py $shown

# prints_as_shown SOURCE
# Each locale prints one line.
prints_as_shown() {
    local expected=${1%.*}.expected sharing status
    for sharing in on off; do
        echo "== $1, COMM_SHARED_MEMORY=$sharing"
        status=0
        start COMM_SHARED_MEMORY=$sharing COMM_ON_ERROR=abort "node:$(wc -l <"$expected")" \
            >$shown/printed || status=$?
        ((status != 77)) || skip_all "there is no launcher"
        ((status == 0)) || fail "$1 gave status $status"
        sort $shown/printed | diff "$expected" - || fail "$1 does not print what the manual shows"
    done
}

on_host=("$shown"/*-line*.c)
with_kernels=("$shown"/*-line*.hip)
make --silent $shown/{fragments,synopses}.checked "${on_host[@]/%.c/-host}"
for source in "${on_host[@]}"; do
    use_program "${source%.c}-host"
    prints_as_shown "$source"
done

[[ ${HAVE_EMULATOR-} != 1 ]] || make --silent "${with_kernels[@]/%.hip/-emulated}"
for source in "${with_kernels[@]}"; do
    use_emulator "${source%.hip}" 64
    prints_as_shown "$source"
done
finish
