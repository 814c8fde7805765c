#!/usr/bin/env bash
# bench/run.py: its arithmetic and honesty on scripted programs, then the real ones.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

command -v python3 >/dev/null || skip "the benchmark driver needs python3"
[[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || skip "the benchmark driver needs Open MPI"
driver=(python3 -B "$top_srcdir/bench/run.py" --rounds 1 --seconds 0.01)
mkdir "$scratch/bench"

# script PROGRAM COMMANDS: a program that runs COMMANDS for each workload, named in $key.
script() {
    printf '#!/bin/sh\nshift\nfor key; do %s; done\n' "$2" >"$scratch/bench/$1"
    chmod +x "$scratch/bench/$1"
}

# takes PROGRAM NANOSECONDS [ROUTE]
takes() {
    script "$1" "echo time \$key copy $2; echo route \$key ${3-shared-memory}; echo done \$key"
}

run 2 "${driver[@]}" "$scratch"
once err 'make bench-programs'
run 2 "${driver[@]}" --rows nonsense
once err "no row begins with 'nonsense'"
run 2 "${driver[@]}" --rounds 0
once err 'error: argument --rounds'

takes ours 4
takes oshmem 20
takes mpi 30
run 0 "${driver[@]}" --rows node-put-words,node-put-fence "$scratch"
once out '5\.000x the rate of OSHMEM; target at least 4x: met$'
once out '0\.200x the time of OSHMEM; target at most 1x: met$'

takes mpi 10
run 0 "${driver[@]}" --rows node-put-words --csv "$scratch"
once out '^node-put-words,MPI sm,10\.0000,.*,rate,2\.5000,4,MISSED$'

# Plots. Only the driver's own PATH lacks gnuplot: the launcher gets the usual one.
plotted=(--rows node-put-words --csv --plots "$scratch/new/plots" "$scratch")
mkdir "$scratch/bin"
printf '#!/bin/sh\nPATH="%s" exec mpirun "$@"\n' "$PATH" >"$scratch/bin/mpirun"
chmod +x "$scratch/bin/mpirun"
python=$(python3 -c 'import sys; print(sys.executable)')
bare_driver=(env "PATH=$scratch/bin" "$python" "${driver[@]:1}")
run 0 "${bare_driver[@]}" "${plotted[@]}"
lines 4 out .
lines 2 err "^No plots without gnuplot.* package is gnuplot-nox"
printf '#!/bin/sh\necho out of ink >&2; exit 1\n' >"$scratch/bin/gnuplot"
chmod +x "$scratch/bin/gnuplot"
run 1 "${bare_driver[@]}" "${plotted[@]}"
lines 4 out .
once err '^Cannot draw the plots: gnuplot failed: out of ink$'
[[ -z $(ls "$scratch/new/plots") ]] || fail "a plot was written without gnuplot"
run 2 "${driver[@]}" --plots "$scratch/bench/ours" "$scratch"
once err 'error: --plots: .*: not a directory$'
if command -v gnuplot >/dev/null; then
    run 0 "${driver[@]}" "${plotted[@]}"
    lines 4 out .
    once new/plots/targets.svg '>2\.500x the rate of MPI sm; target at least 4x: MISSED<'
    once new/plots/targets.svg '>Medians over 1 round\(s\), on [0-9]+ core\(s\) of .'
fi

# A row with more locales than cores would measure the scheduler.
one_cpu=$(python3 -c 'import os; print(min(os.sched_getaffinity(0)))')
run 0 taskset -c "$one_cpu" "${driver[@]}" --rows fine-gather-8-locales "$scratch"
once out '^fine-gather-8-locales: not run: needs 8 cores, and there are 1$'
run 0 taskset -c "$one_cpu" "${driver[@]}" --rows threads-4-tcp-unordered "$scratch"
once out '^threads-4-tcp-unordered: not run: needs 5 cores, and there are 1$'

# A time counts only once the data has been verified.
script mpi "echo time \$key copy 1; exit 3"
run 0 "${driver[@]}" --rows node-put-words "$scratch"
once out '^    MPI sm +failed \(exit status 3\)$'
once out 'target at least 4x: undecided$'

script mpi 'exec sleep 100'
run 0 "${driver[@]}" --rows node-put-words --timeout 5 "$scratch"
once out '^    MPI sm +hung '

rm "$scratch/bench/mpi"
takes ours 4 network
run 1 "${driver[@]}" --rows node-put-words "$scratch"
once out '^    ours +went by network instead of shared-memory$'
once out '^    MPI sm +not built$'
once out 'target at least 4x: FAILED$'

# Targets that are figures, not ratios.
kernels=(--kernels hipcc --rows)
run 0 "${driver[@]}" "${kernels[@]}" kernel-registers "$scratch"
once out '^kernel-registers: not run: bench/ours-kernels-hipcc is not built'
script ours-kernels-hipcc "echo count \$key registers 50; echo count \$key local-bytes 0
    echo time \$key copy 16; echo done \$key"
run 0 "${driver[@]}" "${kernels[@]}" kernel-registers,kernel-spills,kernel-tcp-unordered "$scratch"
once out '=> 50; target at most 48: MISSED$'
once out '=> 0; target at most 0: met$'
once out '=> 62\.5 M/s; target at least 50 M/s: met$'
lines 2 out '^    NVSHMEM +not built; set NVSHMEM_HOME$'
takes nvshmem 8 gpu-local
run 0 "${driver[@]}" "${kernels[@]}" kernel-random-put,kernel-registers --csv "$scratch"
once out '^kernel-random-put-8MiB,NVSHMEM,8\.0000,.*,rate,0\.5000,1,MISSED$'
once out '^kernel-registers,ours,50\.0000,.*,count,50\.0000,48,MISSED$'

run 0 "${driver[@]}" --csv --rows 'node-*-words,node-*-4KiB,tcp-*-8B,start,gpu-ipc-put-8B' \
    "$top_builddir"
lines 8 out '^(node|tcp|start)-[^,]*,ours,[0-9]'
lines 2 out '^node-(put|get)-4KiB,memcpy,[0-9]'
once out '^gpu-ipc-put-8B,runtime,,.*,not run$'

if [[ ${HAVE_HIP-} == 1 ]]; then
    # shellcheck source=tests/standin/env.sh
    . "$top_srcdir/tests/standin/env.sh"
    run 0 "${driver[@]}" --csv --rows 'gpu-*-8B' "$top_builddir"
    lines 12 out '^gpu-[^,]*,(ours|runtime),[0-9]'
fi
