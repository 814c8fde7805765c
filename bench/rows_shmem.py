"""The rows for shmem.c, one OpenSHMEM program that is linked to this library and to OSHMEM."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import contenders as c
from comparison import KIB, MIB, Figure, Goal, Measure, Panel, Row, Series, size_name
from rows_collectives import TCP_OSHMEM


@dataclass(frozen=True)
class Work:
    name: str
    description: str
    size: int
    measure: Measure
    # The target on the heap, for each place where it runs. Static variables are only reported.
    targets: dict[str, float | None]
    workload: str = ""
    bulk: bool = False


PLACES = {
    "node": ("same node", "shared-memory", c.NODE_OURS, c.NODE_OSHMEM),
    "tcp": ("TCP", "network", c.TCP_OURS, TCP_OSHMEM),
}
NO_SLOWER: dict[str, float | None] = {"node": 1, "tcp": 1}
REPORTED: dict[str, float | None] = {"node": None, "tcp": None}


def works() -> Iterator[Work]:
    rate, time = Measure.RATE, Measure.TIME
    for call in ("p", "g"):
        yield Work(call, f"shmem_long_{call} over consecutive words", 64 * KIB, rate, {"node": 3})
    for name, call in (("p", "p"), ("add", "atomic_add"), ("get", "get_nbi")):
        yield Work(f"random-{name}", f"random shmem_long_{call}", 64 * MIB, rate, {"tcp": 50})
    for name, what in (("iput", "every other word"), ("iput-column", "a matrix column")):
        description = f"shmem_long_iput of {what} and a quiet, per word of 2048"
        yield Work(name, description, 16 * KIB, rate, {"node": 10, "tcp": 20})
    yield Work("iget", "shmem_long_iget of every other word", 16 * KIB, rate, REPORTED)
    yield Work("put-quiet", "8 B put and a quiet", 8, time, NO_SLOWER, "put")
    yield Work("ping-pong", "one way, by shmem_long_p and wait_until", 8, time, NO_SLOWER)
    yield Work("ping-pong-fence", "one way, by data, a fence and a flag", 8, time, REPORTED)
    yield Work("fetch-add", "shmem_long_atomic_fetch_add", 8, time, NO_SLOWER)
    yield Work("barrier", "shmem_barrier_all", 8, time, NO_SLOWER)
    for size in (16 * KIB, MIB, 64 * MIB):
        for call, what in (("put", "put and a quiet"), ("get", "get")):
            name = f"{call}-{size_name(size)}"
            yield Work(name, f"bulk {what}", size, time, NO_SLOWER, call, bulk=True)


def rows_at(place: str, memory: str) -> Iterator[Row]:
    title, route, contender, peer = PLACES[place]
    contender = replace(contender, program="ours-shmem")
    peer = replace(peer, program="oshmem-shmem")
    prefix = "static-" if memory == "static" else ""
    for work in works():
        if place in work.targets and not (prefix and work.name == "barrier"):
            ours = Series(contender, prefix + (work.workload or work.name), work.size)
            panel = Panel(Figure.SHMEM, f"{title}, {memory}, {work.workload}")
            yield Row(
                f"shmem-{memory}-{place}-{work.name}",
                f"{title}, {memory}, {work.description}",
                ours,
                route,
                (Goal(work.measure, ours.by(peer), None if prefix else work.targets[place]),),
                bulk=work.size if work.bulk else 0,
                panel=panel if work.bulk else None,
            )
    # OSHMEM cannot run this over TCP, where it receives only during its own calls.
    waiting = Series(contender, f"{prefix}ping-pong", 8, title="ours waiting")
    yield Row(
        f"shmem-{memory}-{place}-ping-pong-spin",
        f"{title}, {memory}, one way, by shmem_long_p and a bare spin",
        Series(contender, f"{prefix}ping-pong-spin", 8),
        route,
        (Goal(Measure.TIME, (waiting,)),),
    )


def shmem_rows() -> Iterator[Row]:
    for memory in ("heap", "static"):
        for place in PLACES:
            yield from rows_at(place, memory)
