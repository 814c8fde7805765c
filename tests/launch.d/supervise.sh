# shellcheck shell=bash
# The part of tests/launch that limits a job's time and removes what it leaves.

# Prints the ids of the job's processes. Launchers give locales and daemons groups and sessions of
# their own, so they are known by a variable that they all inherit.
job_processes() {
    grep -lszxF "LAUNCH_JOB=$scratch" /proc/[0-9]*/environ | cut -d/ -f3 || true
}

# Lets the launcher end the job, as only it can on other hosts, and then ends whatever remains.
clean_up() {
    local tries remaining
    trap '' INT TERM HUP
    if [[ -n $job ]] && kill -TERM "$job" 2>/dev/null; then
        wait "$job" || true
    fi
    for ((tries = 0; tries < 50; tries++)); do
        mapfile -t remaining < <(job_processes)
        ((${#remaining[@]} > 0)) || break
        kill -KILL "${remaining[@]}" 2>/dev/null || true
        sleep 0.1
    done
    rm -rf "$scratch"
}

# supervise SECONDS TITLE COMMAND...
# Exits with the command's status. It runs in a process group of its own, because Check passes a
# fatal signal on to its whole group. --foreground signals the launcher only once: a second signal
# makes it quit without ending the locales.
supervise() {
    local limit=$1 title=$2 status=0 started=$SECONDS
    shift 2
    job=
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/launch.XXXXXX")
    trap clean_up EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM

    # Real hosts cannot see this node's scratch directory.
    local variables=("LAUNCH_JOB=$scratch")
    [[ -n ${HOSTS-} ]] || variables+=("TMPDIR=$scratch")

    env "${variables[@]}" setsid timeout --foreground --kill-after 5 "$limit" "$@" </dev/null &
    job=$!
    wait "$job" 2>/dev/null || status=$?
    job=

    if (((status == 124 || status == 137) && SECONDS - started >= limit)); then
        echo "launch: timed out after $limit s: $title" >&2
        exit 124
    elif ((status != 0 && status != 77)); then
        echo "launch: exit status $status: $title" >&2
    fi
    exit "$status"
}
