#!/usr/bin/env bash
# Tests across nodes mean something only if tests/launch puts locales on distinct hosts.
# shellcheck disable=SC2016 source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

"$top_srcdir/tests/launch" --env X=set nodes:2x2 sh -c 'echo "$(uname -n) $X"' >"$scratch/hosts" ||
    exit
placed=$(sort "$scratch/hosts" | uniq -c | awk '{ printf "%s %s;", $1, $3 }')
[[ $placed == "2 set;2 set;" ]] || fault "wanted two locales on each of two hosts, got:" \
    "$(cat "$scratch/hosts")"
finish
