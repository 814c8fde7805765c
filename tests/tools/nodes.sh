#!/usr/bin/env bash
# The tools and examples across nodes.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

run 0 "$launch" nodes:2x2 "$comm_info"
once out '^Job: 4 locales on 2 nodes, 2 on this one$'
once out '^  network +available$'

run 0 "$launch" nodes:2x2 "$hello"
for locale in 0 1 2 3; do
    once out "^locale $locale of 4 heard from locale $(((locale + 3) % 4))$"
done

run 0 "$launch" nodes:2x2 "$routes"
once out '^shared-memory .* verified  to host memory on locale 1$'
once out '^network .* verified  to host memory on locale 2$'

run 0 "$launch" nodes:2x1 "$comm_bench" --csv --time 2ms --sizes 8,1M
measured 4 network,host,host,1,
once err '^Left out shared-memory '
