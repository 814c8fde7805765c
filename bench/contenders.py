"""The programs that are compared, the settings that suit each best, and how one is run."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

Settings = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Contender:
    """One way of starting one of the programs in bench/."""

    name: str
    program: str
    settings: Settings = ()
    locales: int = 2
    # A verdict stands without an optional peer, which some installations cannot run.
    optional: bool = False
    # Off for a locale that needs several cores: to wait for its kernel, and to serve it.
    bound: bool = True
    # What to say if the program is missing.
    unbuilt: str = "not built"

    @property
    def ours(self) -> bool:
        return self.program.startswith("ours")


def mca(**values: str) -> Settings:
    return tuple((f"OMPI_MCA_{name}", value) for name, value in values.items())


UCX_TCP: Settings = (("UCX_TLS", "tcp,self"),)
# Open MPI otherwise uses UCX only where it finds a fast network card.
UCX_ANYWHERE = mca(opal_common_ucx_tls="any", opal_common_ucx_devices="any")
OSHMEM_HEAP: Settings = (("SHMEM_SYMMETRIC_HEAP_SIZE", "512M"),)

NODE_OURS = Contender("ours", "ours")
NODE_OURS_GPU = replace(NODE_OURS, program="ours-gpu")
NODE_OSHMEM = Contender("OSHMEM", "oshmem", OSHMEM_HEAP)
# Naming the components also spares MPI_Init its search for networks.
NODE_MPI = Contender("MPI sm", "mpi", mca(osc="sm", pml="ob1", btl="vader,self"))
NODE_MPI_UCX = Contender("MPI ucx", "mpi", mca(osc="ucx", pml="ucx") + UCX_ANYWHERE, optional=True)

TCP_OURS = Contender("ours", "ours", (("COMM_SHARED_MEMORY", "0"), *UCX_TCP))
TCP_OURS_GPU = replace(TCP_OURS, program="ours-gpu")
TCP_OSHMEM = Contender("OSHMEM", "oshmem", OSHMEM_HEAP + UCX_TCP)
# That leaves pt2pt to Open MPI 4, and rdma over the same TCP code to 5, which has no pt2pt.
TCP_MPI = Contender("MPI tcp", "mpi", mca(osc="^sm,ucx", pml="ob1", btl="tcp,self"))
TCP_MPI_UCX = Contender(
    "MPI ucx", "mpi", mca(osc="ucx", pml="ucx") + UCX_ANYWHERE + UCX_TCP, optional=True
)

START_OURS = replace(NODE_OURS, locales=4)
START_MPI = replace(NODE_MPI, locales=4)

KERNELS_OURS = Contender("ours", "ours-kernels", locales=1)
KERNELS_NVSHMEM = Contender("NVSHMEM", "nvshmem", locales=1, unbuilt="not built; set NVSHMEM_HOME")
TCP_KERNELS_OURS = replace(TCP_OURS, program=KERNELS_OURS.program, bound=False)

EVERYONE = {
    "UCX_NET_DEVICES": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # OSHMEM may crash in finalize, and mpirun would then wait a second before each signal.
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@dataclass
class Outcome:
    """What one workload reported. harness.h describes the lines."""

    nanoseconds: dict[str, float] = field(default_factory=dict)
    routes: set[str] = field(default_factory=set)
    done: int = 0


@dataclass(frozen=True)
class Run:
    output: str
    ending: str

    def outcome(self, key: str) -> Outcome:
        outcome = Outcome()
        for words in map(str.split, self.output.splitlines()):
            if words == ["done", key]:
                outcome.done += 1
            elif len(words) == 3 and words[:2] == ["route", key]:
                outcome.routes.add(words[2])
            elif len(words) == 4 and words[0] in ("time", "count") and words[1] == key:
                slowest = max(float(words[3]), outcome.nanoseconds.get(words[2], 0.0))
                outcome.nanoseconds[words[2]] = slowest
        return outcome

    def remark(self, topic: str) -> str | None:
        for line in self.output.splitlines():
            if line.startswith(f"{topic} "):
                return line[len(topic) :].strip()
        return None


def gpu_compiler() -> str:
    """The one for this machine's card."""
    nvidia = Path("/dev/nvidiactl").exists() and not Path("/dev/kfd").exists()
    return "nvcc" if nvidia else "hipcc"


def count_cores() -> int:
    """Those that this process may use, with hardware threads of one core counted once."""
    cores = set()
    for cpu in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(cpu))
    return len(cores)


def processor_name() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


@dataclass(frozen=True)
class Launcher:
    build: Path
    mpirun: str
    seconds: float
    timeout: float
    # Whose build of the program with kernels is run: hipcc's or nvcc's.
    compiler: str

    def path(self, contender: Contender) -> Path:
        suffix = f"-{self.compiler}" if contender.program == KERNELS_OURS.program else ""
        return self.build / "bench" / f"{contender.program}{suffix}"

    def environment(self, contender: Contender) -> dict[str, str]:
        # The build tree may have moved since the programs were linked.
        libraries = [str(self.build / ".libs"), os.environ.get("LD_LIBRARY_PATH", "")]
        return {
            **os.environ,
            **EVERYONE,
            **dict(contender.settings),
            "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        }

    def command(self, contender: Contender, keys: Sequence[str]) -> list[str]:
        program = [str(self.path(contender)), str(self.seconds), *keys]
        if contender.locales == 1:
            return program
        if contender.bound and contender.locales <= count_cores():
            placement = ["--map-by", "core", "--bind-to", "core"]
        else:
            placement = ["--oversubscribe", "--bind-to", "none"]
        return [self.mpirun, "-n", str(contender.locales), *placement, *program]

    def run(self, contender: Contender, keys: Sequence[str]) -> Run:
        command = self.command(contender, keys)
        # Sampling may take several times its share: warming up, baselines and verifying.
        limit = self.timeout + 5 * self.seconds * len(keys)
        return run_with_limit(command, self.environment(contender), limit)


def stop(process: subprocess.Popen[str]) -> str:
    """Asks first, because only then does mpirun end the processes that it started."""
    process.terminate()
    try:
        return process.communicate(timeout=5)[0]
    except subprocess.TimeoutExpired:
        process.kill()
        return ""


def run_with_limit(command: Sequence[str], environment: Mapping[str, str], limit: float) -> Run:
    launched = {"BENCH_LAUNCHED_AT": repr(time.clock_gettime(time.CLOCK_MONOTONIC))}
    with subprocess.Popen(
        command,
        env={**environment, **launched},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            output = process.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired:
            return Run(stop(process), f"hung (stopped after {limit:.0f} s)")
        except KeyboardInterrupt:
            stop(process)
            raise
    return Run(output, f"failed (exit status {process.returncode})")
