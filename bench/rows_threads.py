"""The rows for several threads of one locale that send at once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import contenders as c
from comparison import KIB, MIB, Goal, Measure, Row, Series, Unit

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
