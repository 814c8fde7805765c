# shellcheck shell=bash
# Compares the costs that two runs of tests/scale/scale print, which are named few and many.
declare -A printed

# measure NAME, then the arguments of `start`
measure() {
    local status=0
    echo "== ${*:2}"
    printed[$1]=$(start "${@:2}") || status=$?
    echo "${printed[$1]}"
    ((status != 77)) || skip_all "there are no nodes to run on"
    ((status == 0)) || fail "${*:2} gave status $status"
}

# cost NAME MOMENT KIND
cost() {
    sed -n "/^$2:/s/.* $3 \([0-9]*\).*/\1/p" <<<"${printed[$1]}" | grep .
}

# grows_by_at_most AMOUNT MOMENT KIND
grows_by_at_most() {
    local few many
    few=$(cost few "$2" "$3")
    many=$(cost many "$2" "$3")
    ((few > 0 && many <= few + $1)) || fail "$2: $3 grew from $few to $many"
}
