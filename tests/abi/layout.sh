#!/usr/bin/env bash
# The headers still give each expression of layout.txt its stored value.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

read -ra compile <<<"$CC"
cat >"$scratch/layout.c" <<'END'
#include <communication.h>
#include <communication/detail/device/layout.h>
#include <stdio.h>

#define IS(expression, stored) \
    if ((uint64_t)(expression) != (uint64_t)(stored)) { \
        printf("%s is %#llx, not %s\n", #expression, (unsigned long long)(expression), #stored); \
    }
#define SIZE(name, bytes) IS(sizeof(struct communication_##name), bytes)
#define FIELD(name, field, offset, bytes) \
    IS(offsetof(struct communication_##name, field), offset) \
    IS(sizeof(((struct communication_##name *)0)->field), bytes)

int main(void) {
#include "layout.txt"
    puts("all compared");
}
END
expect 0 '' "${compile[@]}" -I"$top_srcdir"/{include,tests/abi} "$scratch/layout.c" -o "$scratch/layout"
expect 0 '^all compared$' "$scratch/layout"
finish
