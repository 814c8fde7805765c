"""The rows for fine-grained access: batches, atomics, signals, the cache and shapes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import contenders as c
from comparison import KIB, MIB, Goal, Measure, Row, Series, size_name

NODE_MPIS = (c.NODE_MPI, c.NODE_MPI_UCX)
TCP_MPIS = (c.TCP_MPI, c.TCP_MPI_UCX)


def random_rows() -> Iterator[Row]:
    for kind, what, size, over_oshmem, over_mpi in (
        ("put", "8 B puts", 64 * MIB, 300, 10),
        ("get", "8 B gets", 64 * MIB, 300, 300),
        ("add", "8 B atomic adds", 64 * MIB, 300, 10),
        ("compare-exchange", "8 B compare-exchanges", 64 * MIB, 100, None),
        ("mix", "puts, gets and adds of 4 to 64 B on three arrays", 16 * MIB, 100, None),
    ):
        ours = Series(c.TCP_OURS, f"random-{kind}", size)
        yield Row(
            f"fine-random-{kind}",
            f"TCP, random unordered {what}",
            ours,
            "network",
            (
                Goal(Measure.RATE, ours.by(c.TCP_OSHMEM), over_oshmem),
                Goal(Measure.RATE, ours.by(*TCP_MPIS), over_mpi),
            ),
        )


def table_rows() -> Iterator[Row]:
    for suffix, size, locales, over_textbook, over_tuned in (
        ("64MiB", 64 * MIB, 2, 1.3, 0.9),
        ("512KiB", 512 * KIB, 2, 1.0, None),
        ("8-locales", 64 * MIB, 8, 1.0, None),
    ):
        peers = [replace(peer, locales=locales) for peer in TCP_MPIS]
        for workload, what in (("gather", "index-gather"), ("histogram", "histogram")):
            textbook = (Series(p, workload, size, title=f"{p.name} textbook") for p in peers)
            tuned = (Series(p, f"{workload}-tuned", size, title=f"{p.name} tuned") for p in peers)
            yield Row(
                f"fine-{workload}-{suffix}",
                f"TCP, {what} by {locales} locales with {size_name(size)} each, per access of one",
                Series(replace(c.TCP_OURS, locales=locales), workload, size),
                "network",
                (
                    Goal(Measure.RATE, tuple(textbook), over_textbook),
                    Goal(Measure.RATE, tuple(tuned), over_tuned),
                ),
                cores=locales if locales > 2 else 1,
            )


def latency_rows() -> Iterator[Row]:
    ours = Series(c.NODE_OURS, "fetch-add", 8)
    yield Row(
        "fine-node-fetch-add",
        "same node, blocking relaxed fetch-add",
        ours,
        "shared-memory",
        (Goal(Measure.RATE, ours.by(c.NODE_OSHMEM, *NODE_MPIS), 2),),
    )
    ours = Series(c.TCP_OURS, "fetch-add", 8)
    yield Row(
        "fine-tcp-fetch-add",
        "TCP, blocking relaxed fetch-add",
        ours,
        "network",
        (Goal(Measure.TIME, ours.by(c.TCP_OSHMEM, *TCP_MPIS), 1.05),),
    )
    for name, place, contender, peers, route, bound in (
        ("node", "same node", c.NODE_OURS, NODE_MPIS, "shared-memory", 1.0),
        ("tcp", "TCP", c.TCP_OURS, TCP_MPIS, "network", 1.1),
    ):
        ours = Series(contender, "ping-pong", 8)
        yield Row(
            f"fine-{name}-ping-pong",
            f"{place}, 8 B one way, by nonblocking signalled copy or MPI_Send and MPI_Recv",
            ours,
            route,
            (Goal(Measure.TIME, ours.by(*peers), bound),),
        )


def cached_rows() -> Iterator[Row]:
    for kind, what, size, measure, bound in (
        ("reads", "reads in sequence, from an empty cache", 4 * MIB, Measure.RATE, 200),
        ("writes", "writes in sequence, and a fence", 4 * MIB, Measure.RATE, 200),
        ("misses", "reads that never hit", 64 * MIB, Measure.TIME, 1.15),
    ):
        ours = Series(c.TCP_OURS, f"cached-{kind}", size)
        yield Row(
            f"fine-cached-{kind}",
            f"TCP, 8 B cached {what}",
            ours,
            "network",
            (Goal(measure, ours.baseline("uncached"), bound),),
        )
    for size in (4 * KIB, MIB):
        for direction in ("put", "get"):
            ours = Series(c.TCP_OURS, f"cached-{direction}", size)
            yield Row(
                f"fine-cached-{direction}-{size_name(size)}",
                f"TCP, cached bulk {direction} and a fence",
                ours,
                "network",
                (Goal(Measure.TIME, ours.baseline("uncached"), 1.05),),
                bulk=size,
            )


def strided_rows() -> Iterator[Row]:
    for name, place, contender, mpis, oshmem, route, over_oshmem in (
        ("tcp", "TCP", c.TCP_OURS, TCP_MPIS, c.TCP_OSHMEM, "network", 20),
        ("node", "same node", c.NODE_OURS, NODE_MPIS, c.NODE_OSHMEM, "shared-memory", None),
    ):
        for workload, what, size in (
            ("column", "a matrix column of 4096", 32 * KIB),
            ("face", "a 3-D face of 128 x 128", 128 * KIB),
        ):
            ours = Series(contender, workload, size)
            yield Row(
                f"fine-{name}-{workload}",
                f"{place}, blocking strided put of {what} words, per word",
                ours,
                route,
                (
                    Goal(Measure.RATE, ours.by(*mpis), 1),
                    Goal(Measure.RATE, ours.by(oshmem), over_oshmem),
                ),
            )


def fine_rows() -> Iterator[Row]:
    for rows in (random_rows, table_rows, latency_rows, cached_rows, strided_rows):
        yield from rows()


def gpu_shape_rows() -> Iterator[Row]:
    for shape, what in (("strided", "strided copy"), ("gather", "gather by indices on the GPU")):
        for row in ("256B", "4KiB"):
            ours = Series(c.NODE_OURS_GPU, f"gpu-{shape}-{row}", 256 * MIB)
            yield Row(
                f"gpu-shape-{shape}-{row}",
                f"within one GPU, {what} of 256MiB in rows of {row}",
                ours,
                "gpu-local",
                (Goal(Measure.RATE, ours.baseline("contiguous"), 0.8),),
                bulk=ours.size,
            )
