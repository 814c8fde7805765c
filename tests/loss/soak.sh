#!/bin/bash
# Every fault during every activity, each alone and all together.
# shellcheck source=tests/loss/common.sh
. "${top_srcdir:?}/tests/loss/common.sh"

collectives=(barrier all-reduce polled-all-to-all alloc)

use_program tests/loss/loss
for activity in "${one_sided[@]}" "${collectives[@]}"; do
    job_ends nodes:2x2 kill $((RANDOM % 4)) busy "$activity"
    others_survive nodes:2x2 kill $((RANDOM % 4)) busy "$activity"
    others_survive forks:4 kill $((RANDOM % 4)) busy "$activity"
    # A wait for a word that times out loses nobody.
    [[ $activity != wait ]] || continue
    all_survive COMM_TIMEOUT=2 nodes:2x2 stop $((RANDOM % 4)) busy "$activity"
    all_survive COMM_TIMEOUT=2 nodes:3x1 cut $((RANDOM % 3)) busy "$activity"
done
for plot in deserted forsaken; do
    others_survive nodes:4x1 kill $((RANDOM % 4)) $plot get
    others_survive nodes:3x2 kill $((RANDOM % 6)) $plot get
done
for plot in awaited awaiting; do
    job_ends nodes:2x2 kill $((RANDOM % 4)) $plot
    others_survive nodes:2x2 kill $((RANDOM % 4)) $plot
    others_survive forks:4 kill $((RANDOM % 4)) $plot
done
for fault in kill exit return; do
    job_ends nodes:2x2 $fault $((RANDOM % 4)) busy "${one_sided[@]}" barrier
    others_survive nodes:2x2 $fault $((RANDOM % 4)) busy "${one_sided[@]}" all-reduce
done
others_survive nodes:4x2 kill $((RANDOM % 8)) late get wait barrier
all_survive COMM_TIMEOUT=3 node:3 stop $((RANDOM % 3)) busy "${one_sided[@]}" barrier
all_survive COMM_TIMEOUT=3 nodes:3x1 cut $((RANDOM % 3)) busy "${one_sided[@]}" barrier
for path in messages rma; do
    all_survive COMM_NETWORK_PATH=$path COMM_TIMEOUT=15 nodes:4x1 outage $((RANDOM % 4)) busy
done

use_program tests/loss/parting
for victim in {0..3}; do
    for letters in {0..3}; do
        others_survive forks:4 kill "$victim" "$letters"
    done
done
for locales in 3 4; do
    for letters in 0 1; do
        all_survive "forks:$locales" fail 0 "$letters"
        all_survive "forks:$locales" fail 2 "$letters"
    done
done

use_emulator tests/loss/kernels 32
for activity in gpu-get stream-{get,wait,barrier} kernel-{get,wait,barrier}; do
    others_survive nodes:2x2 kill $((RANDOM % 4)) busy "$activity"
    others_survive forks:3 return $((RANDOM % 3)) busy "$activity"
    all_survive COMM_TIMEOUT=2 nodes:3x1 cut $((RANDOM % 3)) busy "$activity" atomic
done
finish
