"""The rows for collectives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import contenders as c
from comparison import KIB, MIB, Figure, Goal, Measure, Panel, Row, Series, size_name

NODE_MPIS = (c.NODE_MPI, c.NODE_MPI_UCX)
# OSHMEM hands its collectives to MPI, which would otherwise use shared memory.
TCP_OSHMEM = replace(c.TCP_OSHMEM, settings=c.TCP_OSHMEM.settings + c.mca(pml="ucx") + c.UCX_ANYWHERE)
WORK = (
    ("barrier", 8),
    *((call, size) for call in ("all-reduce", "broadcast") for size in (8, 64 * KIB, 16 * MIB)),
    ("all-to-all", 8),
    ("all-to-all", MIB),
)


def title(call: str, size: int) -> str:
    return call if call == "barrier" else f"{call}-{size_name(size)}"


def panel(call: str, place: str) -> Panel | None:
    return None if call == "barrier" else Panel(Figure.COLLECTIVES, f"{call}, {place}")


def node_row(call: str, size: int, locales: int, bound: float | None, malloc: bool) -> Row:
    """OpenSHMEM takes only symmetric buffers."""
    peers = NODE_MPIS if malloc else (*NODE_MPIS, c.NODE_OSHMEM)
    suffix = "-malloc" if malloc else ""
    ours = Series(replace(c.NODE_OURS, locales=locales), call + suffix, size)
    against = (Series(replace(peer, locales=locales), call, size) for peer in peers)
    return Row(
        f"team-{'node' if locales == 2 else locales}-{title(call, size)}{suffix}",
        f"same node, {locales} locales, {title(call, size)}"
        + (", in buffers from malloc" if malloc else ""),
        ours,
        "shared-memory",
        (Goal(Measure.TIME, tuple(against), bound),),
        cores=locales if locales > 2 else 1,
        panel=None if malloc else panel(call, f"{locales} on a node"),
    )


def collective_rows() -> Iterator[Row]:
    for locales in (2, 8):
        for call, size in WORK:
            small = size == 8 and call in ("barrier", "all-reduce")
            yield node_row(call, size, locales, 0.7 if small and locales == 8 else 1, False)
            if size > 8:
                yield node_row(call, size, locales, 1, True)
    for call, size in WORK:
        ours = Series(c.TCP_OURS, call, size)
        yield Row(
            f"team-tcp-{title(call, size)}",
            f"TCP, 2 locales, {title(call, size)}",
            ours,
            "network",
            (
                Goal(Measure.TIME, ours.by(c.TCP_MPI_UCX, TCP_OSHMEM), 1.1),
                Goal(Measure.TIME, ours.by(c.TCP_MPI)),
            ),
            panel=panel(call, "2 over TCP"),
        )
