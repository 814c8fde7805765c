"""The rows for tiles. Their collectives need several cards: see `make bench-tile-collectives`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import contenders as c
from comparison import MIB, Goal, Measure, Row, Series

WITH_A_PEER = replace(c.KERNELS_OURS, locales=2, bound=False)
FLOAT_BYTES = 4


def tile_rows() -> Iterator[Row]:
    for name, side, what, bound in (
        ("copy", 8192, "", 0.9),
        ("transpose", 8192, ", transposing", 0.7),
        ("ragged", 8191, ", with an odd leading dimension", 0.75),
    ):
        ours = Series(WITH_A_PEER, f"tile-{name}", 256 * MIB)
        yield Row(
            ours.workload,
            f"tile copy of {side} x {side} floats to a peer{what}",
            ours,
            "gpu-ipc",
            (Goal(Measure.RATE, ours.baseline("runtime"), bound),),
            bulk=side * side * FLOAT_BYTES,
        )
    ours = Series(c.KERNELS_OURS, "tile-gemm", 64 * MIB)
    yield Row(
        ours.workload,
        "a GEMM of 4096 x 4096 floats that stores through tiles, beside plain stores",
        ours,
        "gpu-local",
        (Goal(Measure.TIME, ours.baseline("plain"), 1.05),),
    )
