#!/usr/bin/env bash
# The library exports each call of OpenSHMEM 1.5, the few additions in docs/shmem.md, and nothing
# else. The list is kept apart from the header's, so that a type missing there shows.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

fixed=({,u}int{32,64})
narrow=({,u}int{8,16})
counting=({,u}{int,long,longlong} "${fixed[@]}" size ptrdiff)
standard=("${counting[@]}" "${narrow[@]}" {,u}short {,s,u}char float {,long}double)

# family PREFIXES CALLS TYPE...
family() {
    local prefix call type
    for prefix in $1; do
        for call in $2; do
            for type in "${@:3}"; do
                echo "${prefix}_${type}_$call"
            done
        done
    done
}

words() {
    echo "$*"
}

wanted() {
    local both="shmem shmem_ctx"
    printf '%s\n' shmem_{init,init_thread,query_thread,finalize,global_exit,my_pe,n_pes,ptr} \
        shmem_{pe,addr}_accessible shmem_info_get_{version,name} shmem_pcontrol shmem_team_ptr \
        shmem_{malloc,malloc_with_hints,calloc,align,realloc,free} \
        shmem_team_{my_pe,n_pes,get_config,translate_pe,split_strided,split_2d,destroy,create_ctx,sync} \
        shmem_ctx_{create,destroy,get_team} shmem{,_ctx}_{fence,quiet} shmem_{set,test,clear}_lock \
        shmem{,_ctx}_{put,get}{8,16,32,64,128,mem}{,_nbi} shmem{,_ctx}_i{put,get}{8,16,32,64,128} \
        shmem{,_ctx}_put{8,16,32,64,128,mem}_signal{,_nbi} shmem_signal_{fetch,wait_until} \
        shmem_{barrier,sync}{,_all} shmem_{broadcast,collect,fcollect,alltoall,alltoalls}{mem,32,64} \
        start_pes _my_pe _num_pes sh{malloc,memalign,realloc,free} shmem_{swap,wait,wait_until} \
        shmem_{set,clear}_cache{,_line}_inv shmem_udcflush{,_line}
    family "$both" "$(words p g iput iget {put,get,put_signal}{,_nbi})" "${standard[@]}"
    family "$both" "$(words atomic_{add,inc} atomic_{fetch_add,fetch_inc,compare_swap}{,_nbi})" \
        "${counting[@]}"
    family "$both" "$(words atomic_set atomic_{fetch,swap}{,_nbi})" "${counting[@]}" float double
    family "$both" "$(words atomic_{and,or,xor} atomic_fetch_{and,or,xor}{,_nbi})" \
        u{int,long,longlong} "${fixed[@]}"
    family shmem "$(words wait {wait_until,test}{,_{all,any,some}{,_vector}})" "${counting[@]}" \
        {,u}short
    family shmem "$(words broadcast {,f}collect alltoall{,s} {max,min}_reduce)" "${standard[@]}"
    family shmem "$(words {sum,prod}_reduce)" "${standard[@]}" complex{f,d}
    family shmem "$(words {and,or,xor}_reduce)" u{char,short,int,long,longlong} "${fixed[@]}" \
        "${narrow[@]}" size
    family shmem "$(words {and,or,xor,max,min,sum,prod}_to_all)" uchar {,u}{short,int,long,longlong}
    family shmem "$(words {max,min,sum,prod}_to_all)" float {,long}double
    family shmem "$(words {sum,prod}_to_all)" complex{f,d}
    family shmem "add inc fadd finc cswap" "${counting[@]}"
    family shmem "fetch set swap" "${counting[@]}" float double
}

# Prints the symbols that nm lists, less those of a static library's own and of AddressSanitizer.
exported() {
    nm --defined-only --extern-only "$@" |
        awk 'NF == 3 && $3 !~ /^(cm_shmem|__odr_asan)/ { print $3 }' | sort
}

library=$top_builddir/.libs/libcommunication-shmem
[[ -e $library.so || -e $library.a ]] || fault "no library was built"
if [[ -e $library.so ]]; then
    diff <(wanted | sort) <(exported --dynamic "$library.so") ||
        fault "the exports (>) differ from the specification (<)"
    ! nm --dynamic "$library.so" | grep ' cm_' || fault "internal names are exported or used"
fi
if [[ -e $library.a ]]; then
    diff <(wanted | sort) <(exported "$library.a") ||
        fault "the archive's globals (>) differ from the specification (<)"
fi
echo "$(wanted | wc -l) calls"
finish
