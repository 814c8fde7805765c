#!/bin/bash
# Which element types each call takes. A refusal must be an error, whatever the warnings.
set -euo pipefail

read -ra cc <<<"${CC:?}"
read -ra cxx <<<"${CXX:?}"
strict=(-Wall -Wextra -pedantic -Werror)

fail() {
    echo "FAILED: $1"
    exit 1
}

# compile LANGUAGE DST SRC [OPTION...]
compile() {
    local command=("${cc[@]}" -std=c11)
    [[ $1 == c ]] || command=("${cxx[@]}" -std=c++17)
    "${command[@]}" -x "$1" -fsyntax-only -I"${top_srcdir:?}/include" -DDST="$2" -DSRC="$3" \
        "${@:4}" "$top_srcdir/tests/headers/pair.c"
}

accepted() {
    compile "$@" "${strict[@]}" || fail "this does not compile: $*"
}

refused() {
    if compile "$@" -w 2>/dev/null; then
        fail "this compiles: $*"
    fi
}

for language in c c++; do
    accepted $language 'struct point' 'const volatile struct point'
    accepted $language 'unsigned long long' uint64_t
    accepted $language 'struct size *' 'struct size *const'
    accepted $language void void -DCALL=comm_copy_bytes
    accepted $language float float -DCALL=copy -DCOMM_SHORT_NAMES
    accepted $language float float -Dcopy_pair=copy
    refused $language void void
    refused $language void char
    refused $language char 'const void'
    refused $language int unsigned
    refused $language int32_t int64_t
    refused $language int32_t float
    refused $language double float
    refused $language 'struct point' 'struct size'
    refused $language 'int *' 'float *'

    accepted $language double double -DCALL=ADD
    refused $language int unsigned -DCALL=ADD
    refused $language short short -DCALL=ADD
    accepted $language 'volatile long long' int64_t -DCALL=XOR
    refused $language float float -DCALL=XOR
    for form in '' QUEUE_; do
        accepted $language 'const float' float -DCALL=${form}WAIT
        refused $language char char -DCALL=${form}WAIT
        accepted $language 'struct point' 'unsigned long long' -DCALL=${form}SIGNAL
        refused $language int uint32_t -DCALL=${form}SIGNAL
    done
    accepted $language double 'const signed char' -DCALL=GATHER_BY
    refused $language double double -DCALL=GATHER_BY
    accepted $language 'long double' 'const long double' -DCALL=REDUCE
    refused $language 'struct point' 'struct point' -DCALL=REDUCE
    refused $language float double -DCALL=REDUCE
    refused $language int float -DCALL=DEAL
    for call in AGGREGATE STRIDE QUEUE QUEUE_STRIDE; do
        accepted $language int 'const int' -DCALL=$call
        refused $language int float -DCALL=$call
    done
done
refused c _Bool 'unsigned char'
refused c '_Atomic int' float
refused c++ bool 'unsigned char'
refused c++ 'std::atomic<int>' float
refused c++ owner owner

dependencies=$(compile c int int -M)
if grep -E '/(ucp|ucs|hip)/|/pmix[^/]*\.h|/cuda[^/]*\.h' <<<"$dependencies"; then
    fail "the public header includes one of a dependency"
fi
