#!/bin/bash
# After SIGKILL of a whole job, or of its launcher, nothing of it is left.

# With its own /dev/shm and System V segments, it sees nothing of other jobs.
if [[ ${1-} != isolated ]]; then
    isolate=(unshare --mount --ipc)
    "${isolate[@]}" true 2>/dev/null || isolate+=(--map-root-user)
    if ! "${isolate[@]}" mount -t tmpfs tmpfs /dev/shm; then
        echo "skipped: namespaces are not allowed here"
        exit 77
    fi
    exec "${isolate[@]}" "$BASH" "$0" isolated
fi
# shellcheck source=tests/loss/common.sh
. "${top_srcdir:?}/tests/loss/common.sh"

use_program tests/loss/loss
program=$(readlink -f "$program")
top_srcdir=$(readlink -f "$top_srcdir")
mount -t tmpfs tmpfs /dev/shm
mkdir "$scratch/files"
cd "$scratch/files"

# The variable reaches whatever a locale starts, too.
processes_left() {
    grep -lszxF "LOSS_JOB=$scratch" /proc/[0-9]*/environ || true
}

expect_nothing_left() {
    local left
    left=$(find /dev/shm "$scratch/files" -mindepth 1 && tail -n +2 /proc/sysvipc/shm)
    left+=$(processes_left)
    [[ -z $left ]] || fail "the job has left $left"
}

# tests/launch would clear up, so these have none. Without peer errors UCX shares memory of its own.
for mode in off on; do
    : >"$scratch/stage"
    LOSS_JOB=$scratch COMM_PEER_ERRORS=$mode UCX_NET_DEVICES=lo TMPDIR=$scratch/files timeout 60 \
        "$program" --forks 3 "$scratch/stage" kill-all 1 busy put get batch alloc ||
        fail "the job was not killed"
    expect_nothing_left
done

# Under a launcher, whose own files tests/launch removes.
play TEST_DOOMED=1 node:3 kill-all 1 busy put get batch alloc
((status != 0)) || fail "the job succeeded"
expect_nothing_left

! is_under_slurm || skip_all "a locale's parent is a daemon of Slurm's, which must not be killed"

# A shell stays behind in the launcher's place, so that tests/launch does not end the locales.
cat >"$scratch/launcher" <<END
#!/bin/bash
$("$top_srcdir/tests/launch" --which) "\$@"
[[ \$1 == --version ]] || exec sleep 60
END
chmod +x "$scratch/launcher"
: >"$scratch/stage"
LAUNCHER=$scratch/launcher "$top_srcdir/tests/launch" --env "LOSS_JOB=$scratch" node:3 \
    "$program" "$scratch/stage" kill-launcher 1 busy get barrier >"$scratch/output" 2>&1 &
job=$!
until grep -q Killed "$scratch/output"; do
    kill -0 "$job" || fail "the launcher was not killed: $(<"$scratch/output")"
    sleep 0.1
done
for ((tries = 0; tries < 50; tries++)); do
    left=$(processes_left)
    [[ -n $left ]] || break
    sleep 0.1
done
kill "$job"
wait "$job" || true
[[ -z $left ]] || fail "locales outlive their launcher"
finish
