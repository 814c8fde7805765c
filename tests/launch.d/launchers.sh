# shellcheck shell=bash
# The part of tests/launch that knows each launcher's options.

# Sets `launcher` to a command, and `flavor` to orte (Open MPI 4), prte (Open MPI 5 and later, and
# prterun), slurm or other.
find_launcher() {
    local candidate
    if [[ -n ${LAUNCHER-} ]]; then
        read -ra launcher <<<"$LAUNCHER"
        type -P "${launcher[0]}" >/dev/null || misuse "LAUNCHER names ${launcher[0]}, which is missing"
        identify_launcher
        return
    fi
    # MPICH's mpirun does not serve PMIx; Debian keeps Open MPI's beside it under a longer name.
    for candidate in mpirun mpirun.openmpi prterun "srun --mpi=pmix"; do
        read -ra launcher <<<"$candidate"
        type -P "${launcher[0]}" >/dev/null || continue
        identify_launcher
        [[ $flavor == other ]] || return 0
    done
    skip "no launcher: install Open MPI (Debian's package is openmpi-bin), or set LAUNCHER"
}

identify_launcher() {
    case $("${launcher[0]}" --version 2>&1) in
    *"(Open MPI) "[1-4].* | *"(OpenRTE) "*) flavor=orte ;;
    *"(Open MPI) "* | *PRRTE* | *"(PRTE) "*) flavor=prte ;;
    slurm*) flavor=slurm ;;
    *) flavor=other ;;
    esac
}

# launcher_command LOCALES_PER_NODE [HOST...]
# Sets `command` to the words that precede the program. No host means this node.
launcher_command() {
    local each=$1 nodes hosts slots
    shift
    nodes=$(($# > 0 ? $# : 1))
    hosts=$(IFS=, && echo "$*")
    slots=${hosts//,/:$each,}:$each

    command=("${launcher[@]}" -n $((nodes * each)))
    case $flavor in
    orte | prte)
        command+=(--allow-run-as-root --map-by slot:OVERSUBSCRIBE)
        [[ ${launcher[*]} == *-bind-to* ]] || command+=(--bind-to none)
        [[ -z $hosts ]] || command+=(--host "$slots")
        ;;
    slurm)
        command+=(--nodes "$nodes" --ntasks-per-node "$each" --overcommit --kill-on-bad-exit)
        [[ ${launcher[*]} == *--cpu-bind* ]] || command+=(--cpu-bind none)
        [[ -z $hosts ]] || command+=(--nodelist "$hosts")
        ;;
    other)
        [[ -z $hosts ]] || command+=(--host "$slots")
        ;;
    esac
    [[ -z ${LAUNCH_KEEP_SURVIVORS-} ]] || keep_survivors
}

keep_survivors() {
    case $flavor in
    orte) command+=(--enable-recovery) ;;
    prte)
        command+=(--runtime-options recoverable)
        # PRRTE does not tell the locales of it.
        default COMM_PEER_ERRORS on
        ;;
    *) skip "${launcher[0]} is not known to keep survivors" ;;
    esac
}

# Confines the launcher's own traffic, and that of MPI in a program, to one interface.
keep_launcher_on() {
    export OMPI_MCA_btl_tcp_if_include=$1
    # PRRTE's daemons have only that one to talk over, if there are several. Its PMIx would serve
    # a node's locales on any.
    if [[ ${flavor-} == prte ]]; then
        export PMIX_MCA_ptl_base_if_include=lo
    else
        export OMPI_MCA_oob_tcp_if_include=$1
    fi
}

# Makes the launcher reach other nodes through this program in place of ssh, even inside a batch
# job, and always from the first node.
start_daemons_with() {
    if [[ $flavor == orte ]]; then
        launcher+=(--mca plm rsh --mca plm_rsh_agent "$1" --mca plm_rsh_no_tree_spawn 1)
    else
        launcher+=(--prtemca plm ssh --prtemca plm_ssh_agent "$1" --prtemca plm_ssh_no_tree_spawn 1)
    fi
    unset "${!SLURM_@}" "${!PBS_@}"
}
