#!/usr/bin/env bash
# Holds every #include to the layers of the architecture.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"
cd "$top_srcdir" || exit 99
shopt -s extglob

# Lowest first. A folder of src/ may include itself and those before it.
layers=(base bootstrap gpu completion network memory routes shape batch cache copy collective proxy
    diagnostics job shmem)
declare -A height
for i in "${!layers[@]}"; do
    height[${layers[i]}]=$i
done

# Prints the one folder that may include this header of a dependency, if it is one.
home_of() {
    case $1 in
    uc[pmst]/*) echo src/network ;;
    pmix*) echo src/bootstrap ;;
    hip/* | hsa/* | cuda*) echo src/gpu/module ;;
    esac
}

is_private() {
    [[ $1 == config.h || $1 == *src/* || -e src/$1 ]]
}

check_library_include() {
    local file=$1 delimiter=$2 header=$3 own other
    own=${file#src/}
    own=${own%%/*}
    other=${header%%/*}
    if [[ ! -v height[$own] ]]; then
        fault "$file is in no known layer"
    elif [[ $header == config.h ]] || { [[ $delimiter == "<" ]] && ! is_private "$header"; }; then
        return
    elif [[ $header != */* || $header == *..* || ! -v height[$other] ]]; then
        fault "$file includes $header, which is not written as folder/file.h"
    elif [[ $own == shmem && $other != shmem ]]; then
        fault "$file includes $header, but may use only the public calls"
    elif ((height[$other] > height[$own])); then
        fault "$file includes $header, from a higher layer"
    fi
}

# The GPU module is a shared object of its own, and shares only two headers with the library.
check_module_include() {
    local file=$1 delimiter=$2 header=$3
    case $delimiter$header in
    '"../table.h' | '"../elements.h' | '"gpu/table.h' | '"gpu/module/'* | '"config.h' | '<'*) ;;
    *) [[ $header != */* && -e src/gpu/module/$header ]] || fault "$file includes $header" ;;
    esac
}

includes=0
while IFS=: read -r file delimiter header; do
    includes=$((includes + 1))
    home=$(home_of "$header")
    case $file in
    include/communication/detail/device/machine_@(hip|cuda).h | include/*/rocshmem/rocshmem.hpp)
        [[ -z $home || $home == src/gpu/module ]] || fault "$file includes $header"
        ! is_private "$header" || fault "$file includes $header, which is not public"
        ;;
    src/* | include/*)
        [[ -z $home || $file == "$home"/* ]] || fault "$file includes $header, which only $home may"
        ;;&
    src/gpu/module/*) check_module_include "$file" "$delimiter" "$header" ;;
    src/*) check_library_include "$file" "$delimiter" "$header" ;;
    *) ! is_private "$header" || fault "$file includes $header, which is not public" ;;
    esac
done < <(grep -rE --include='*.'{c,h,cpp,hpp,hip,cu} '^\s*#\s*include' src include tools examples |
    sed -nE 's/^([^:]*):\s*#\s*include\s*([<"])([^>"]*).*/\1:\2:\3/p')

((includes > 0)) || fault "no source was read"
finish
