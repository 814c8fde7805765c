#!/usr/bin/env bash
# The examples, alone and on one node.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

run 0 "$launch" alone "$hello"
once out '^locale 0 of 1 heard from locale 0$'

run 0 "$launch" alone "$routes"
once out '^memcpy +[0-9.]+ GB/s  verified  to host memory on locale 0$'
lines 4 out '^(shared-memory|gpu-local|gpu-ipc|network) +unavailable: .+'
lines 0 err .

run 0 "$launch" node:3 "$hello"
for locale in 0 1 2; do
    once out "^locale $locale of 3 heard from locale $(((locale + 2) % 3))$"
done

run 0 "$launch" node:3 "$routes"
once out '^memcpy .* verified '
once out '^shared-memory .* verified  to host memory on locale 1$'
once out '^network .* verified  to exposed memory on locale 1$'
lines 2 out unavailable

run 0 "$launch" --env COMM_SHARED_MEMORY=0 node:2 "$routes"
once out '^network .* verified  to host memory on locale 1$'
once out '^shared-memory +unavailable: .*COMM_SHARED_MEMORY'
