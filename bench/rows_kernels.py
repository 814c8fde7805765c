"""The rows for calls made inside kernels."""

from __future__ import annotations

from collections.abc import Iterator

import contenders as c
from comparison import KIB, MIB, Goal, Measure, Row, Series, Unit, size_name


def block_rows() -> Iterator[Row]:
    for name, what, bound in (
        ("aligned", "aligned", 0.97),
        ("misaligned", "at the worst of 8 misalignments, beside an aligned runtime copy", 0.85),
    ):
        ours = Series(c.KERNELS_OURS, f"kernel-block-{name}", 256 * MIB)
        yield Row(
            ours.workload,
            f"within one GPU, puts by blocks of 256MiB in all, {what}",
            ours,
            "gpu-local",
            (
                Goal(Measure.RATE, ours.baseline("runtime"), bound),
                Goal(Measure.RATE, ours.by(c.KERNELS_NVSHMEM)),
            ),
            bulk=ours.size,
        )


def word_rows() -> Iterator[Row]:
    for name, what, size, measure, unit in (
        ("random-put", "random unordered 8 B puts on 8MiB", 8 * MIB, Measure.RATE, Unit.RATE),
        ("random-put", "random unordered 8 B puts on 64MiB", 64 * MIB, Measure.RATE, Unit.RATE),
        ("put-fence", "8 B put and a fence or quiet, one thread", 8 * KIB, Measure.TIME, Unit.TIME),
    ):
        ours = Series(c.KERNELS_OURS, f"kernel-{name}", size)
        yield Row(
            ours.workload + (f"-{size_name(size)}" if unit == Unit.RATE else ""),
            f"within one GPU, {what}",
            ours,
            "gpu-local",
            (Goal(measure, ours.by(c.KERNELS_NVSHMEM), 1),),
            unit=unit,
        )


def tcp_rows() -> Iterator[Row]:
    for direction in ("put", "get"):
        ours = Series(c.TCP_KERNELS_OURS, f"kernel-tcp-{direction}", 8 * KIB)
        # The host's time in the same job may suffer from the proxy, so one without is shown too.
        without_gpu = Series(c.TCP_OURS, direction, 8, title="host, no GPU")
        yield Row(
            ours.workload,
            f"TCP, blocking 8 B {direction} by one thread, on another locale's host memory",
            ours,
            "network",
            (Goal(Measure.EXCESS, ours.baseline("host"), 4), Goal(Measure.EXCESS, (without_gpu,))),
        )
    ours = Series(c.TCP_KERNELS_OURS, "kernel-tcp-unordered", 64 * MIB)
    on_host = Series(c.TCP_OURS, "random-put", ours.size, title="host, no GPU")
    yield Row(
        ours.workload,
        "TCP, random unordered 8 B puts on 64MiB of host memory, with the final fence",
        ours,
        "network",
        (Goal(Measure.MILLIONS, (on_host,), 50),),
        unit=Unit.RATE,
    )


def size_rows() -> Iterator[Row]:
    for name, label, what, bound in (
        ("registers", "registers", "registers", 48),
        ("spills", "local-bytes", "bytes of spills and stack", 0),
    ):
        ours = Series(c.KERNELS_OURS, "kernel-registers", 8, label)
        yield Row(
            f"kernel-{name}",
            f"{what} per thread, in a kernel with one 8 B copy between its arguments",
            ours,
            "gpu-local",
            (Goal(Measure.COUNT, ours.by(c.KERNELS_NVSHMEM), bound),),
            unit=Unit.COUNT,
        )


def kernel_rows() -> Iterator[Row]:
    for rows in (block_rows, word_rows, tcp_rows, size_rows):
        yield from rows()
