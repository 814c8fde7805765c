"""The rows for locales with several cores: for threads that send at once, or for the library's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import contenders as c
from comparison import KIB, MIB, Goal, Measure, Row, Series, Unit, size_name

NODE = replace(c.NODE_OURS, bound=False)
TCP = replace(c.TCP_OURS, bound=False)


def thread_rows() -> Iterator[Row]:
    for name, what, contender, kind, size in (
        ("node-put-words", "same node, blocking 8 B puts", NODE, "words", 64 * KIB),
        ("tcp-unordered", "TCP, random unordered 8 B puts", TCP, "unordered", 8 * MIB),
        ("tcp-put-1MiB", "TCP, blocking 1 MiB puts", TCP, "put", MIB),
    ):
        # Over TCP the target needs a core too. Two threads are only reported, even without one.
        for threads, bound, cores in ((2, None, 2), (4, 3, 5 if contender is TCP else 4)):
            ours = Series(contender, f"threads-{threads}-{kind}", size, title=f"{threads} threads")
            yield Row(
                f"threads-{threads}-{name}",
                f"{what} by {threads} threads of one locale, in all",
                ours,
                "network" if contender is TCP else "shared-memory",
                (Goal(Measure.RATE, ours.baseline("one-thread"), bound),),
                bulk=size if kind == "put" else 0,
                cores=cores,
                unit=Unit.RATE,
            )


def spare_core_rows() -> Iterator[Row]:
    cores = 10  # the library then shares a copy among 4 threads in each of the two locales
    for size in (4 * MIB, 16 * MIB, 256 * MIB):
        ours = Series(NODE, "put", size)
        yield Row(
            f"spare-node-put-{size_name(size)}",
            "same node, blocking put, with cores to spare",
            ours,
            "shared-memory",
            (Goal(Measure.RATE, ours.baseline("memcpy")),),
            bulk=size,
            cores=cores,
        )
    for direction in ("from", "to"):
        ours = Series(replace(c.NODE_OURS_GPU, bound=False), f"{direction}-pageable", 256 * MIB)
        yield Row(
            f"spare-gpu-{direction}-pageable",
            f"a GPU's copy {direction} pageable host memory, with cores to spare",
            ours,
            "gpu-local",
            (Goal(Measure.RATE, ours.baseline("runtime"), 2),),
            bulk=ours.size,
            cores=cores,
        )
    for workload in ("random-put", "random-get", "random-add", "gather", "histogram"):
        ours = Series(TCP, workload, 64 * MIB)
        bound = Series(c.TCP_OURS, workload, ours.size, title="ours on one core")
        yield Row(
            f"spare-tcp-{workload}",
            f"TCP, {workload} on 64 MiB, with cores to spare",
            ours,
            "network",
            (Goal(Measure.RATE, (bound,)),),
            cores=cores,
        )
