"""What is compared with what, and the targets.

A new row is an entry here, or in one of the other rows_*.py. If it needs new work measured,
add a workload to one of the lists in harness.h, or to kernels.hip. A workload reports times under
labels, "copy" by custom.
"""

from __future__ import annotations

from collections.abc import Iterator

import contenders as c
from comparison import GIB, KIB, MIB, Figure, Goal, Measure, Panel, Row, Series, size_name
from rows_collectives import collective_rows
from rows_fine import fine_rows, gpu_shape_rows
from rows_kernels import kernel_rows
from rows_shmem import shmem_rows
from rows_threads import spare_core_rows, thread_rows
from rows_tiles import tile_rows

DIRECTIONS = ("put", "get")


def node_rows() -> Iterator[Row]:
    peers = (c.NODE_OSHMEM, c.NODE_MPI)
    for direction in DIRECTIONS:
        ours = Series(c.NODE_OURS, f"{direction}-words", 64 * KIB)
        yield Row(
            f"node-{direction}-words",
            f"same node, 8 B {direction}s over consecutive words",
            ours,
            "shared-memory",
            (Goal(Measure.RATE, ours.by(*peers), 4),),
        )
    ours = Series(c.NODE_OURS, "put-fence", 8)
    yield Row(
        "node-put-fence",
        "same node, 8 B put and a fence, quiet or flush",
        ours,
        "shared-memory",
        (Goal(Measure.TIME, ours.by(*peers), 1),),
    )
    for size in (4 * KIB, 64 * KIB, MIB, 16 * MIB, 256 * MIB):
        for direction in DIRECTIONS:
            ours = Series(c.NODE_OURS, direction, size)
            yield Row(
                f"node-{direction}-{size_name(size)}",
                f"same node, blocking {direction}",
                ours,
                "shared-memory",
                (
                    Goal(Measure.RATE, ours.baseline("memcpy"), 0.95),
                    Goal(Measure.RATE, ours.by(*peers)),
                ),
                bulk=size,
                panel=Panel(Figure.COPIES, f"same node, {direction}"),
            )


def tcp_rows() -> Iterator[Row]:
    peers = (c.TCP_OSHMEM, c.TCP_MPI, c.TCP_MPI_UCX)
    for direction, bound in (("put", 0.9), ("get", 1.05)):
        ours = Series(c.TCP_OURS, direction, 8)
        yield Row(
            f"tcp-{direction}-8B",
            f"TCP, blocking {direction}, target in a barrier",
            ours,
            "network",
            (Goal(Measure.TIME, ours.by(*peers), bound),),
        )
    for direction in DIRECTIONS:
        for label, suffix, statistic in (("copy", "", "mean"), ("p99", "-p99", "99th percentile")):
            ours = Series(c.TCP_OURS, f"{direction}-computing", 8, label)
            yield Row(
                f"tcp-{direction}-computing{suffix}",
                f"TCP, 8 B blocking {direction}, target computing, {statistic}",
                ours,
                "network",
                (Goal(Measure.TIME, ours.by(*peers)),),
            )
    for size, over_mpi, over_oshmem in (
        (4 * KIB, None, None),
        (64 * KIB, None, None),
        (MIB, 0.9, 2.5),
        (64 * MIB, 0.9, 2.5),
    ):
        for direction in DIRECTIONS:
            ours = Series(c.TCP_OURS, direction, size)
            yield Row(
                f"tcp-{direction}-{size_name(size)}",
                f"TCP, blocking {direction}",
                ours,
                "network",
                (
                    Goal(Measure.RATE, ours.by(c.TCP_MPI), over_mpi),
                    Goal(Measure.RATE, ours.by(c.TCP_OSHMEM), over_oshmem),
                    Goal(Measure.RATE, ours.by(c.TCP_MPI_UCX)),
                ),
                bulk=size,
                panel=Panel(Figure.COPIES, f"TCP, {direction}"),
            )


def start_rows() -> Iterator[Row]:
    for label, origin in (("launch", "mpirun's start"), ("main", "main")):
        ours = Series(c.START_OURS, "first-copy", 8, label)
        yield Row(
            f"start-from-{label}",
            f"from {origin} to the first copy, slowest of 4 locales",
            ours,
            "shared-memory",
            (Goal(Measure.TIME, ours.by(c.START_MPI), 1),),
        )


def gpu_runtime_rows() -> Iterator[Row]:
    for name, workload, description, route, bounded in (
        ("ipc-put", "gpu-put", "own GPU memory to a peer's", "gpu-ipc", True),
        ("ipc-get", "gpu-get", "a peer's GPU memory to own", "gpu-ipc", True),
        ("from-pinned", "from-pinned", "pinned host memory to the GPU", "gpu-local", True),
        ("to-pinned", "to-pinned", "the GPU to pinned host memory", "gpu-local", True),
        ("from-pageable", "from-pageable", "pageable host memory to the GPU", "gpu-local", False),
        ("to-pageable", "to-pageable", "the GPU to pageable host memory", "gpu-local", False),
    ):
        for size, measure, bound in ((8, Measure.EXCESS, 1), (256 * MIB, Measure.RATE, 0.97)):
            ours = Series(c.NODE_OURS_GPU, workload, size)
            yield Row(
                f"gpu-{name}-{size_name(size)}",
                description,
                ours,
                route,
                (Goal(measure, ours.baseline("runtime"), bound if bounded else None),),
                bulk=size if measure is Measure.RATE else 0,
            )


def gpu_rows() -> Iterator[Row]:
    yield from gpu_runtime_rows()
    ours = Series(c.NODE_OURS_GPU, "put-words", GIB)
    yield Row(
        "gpu-in-use-put-words",
        "same node, 8 B puts from a 1 GiB host array, GPU in use",
        ours,
        "shared-memory",
        (Goal(Measure.RATE, ours.by(c.NODE_OSHMEM), 3),),
    )
    for direction in DIRECTIONS:
        host = Series(c.TCP_OURS_GPU, direction, 64 * MIB, title="ours, host")
        yield Row(
            f"gpu-tcp-{direction}-64MiB",
            f"TCP, blocking {direction} from GPU to GPU",
            Series(c.TCP_OURS_GPU, f"gpu-{direction}", host.size),
            "network",
            (Goal(Measure.RATE, (host,), 0.85),),
            bulk=host.size,
        )


ROWS = (
    *node_rows(),
    *tcp_rows(),
    *start_rows(),
    *fine_rows(),
    *thread_rows(),
    *spare_core_rows(),
    *collective_rows(),
    *shmem_rows(),
    *gpu_rows(),
    *gpu_shape_rows(),
    *kernel_rows(),
    *tile_rows(),
)
