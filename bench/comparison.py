"""What a row of the benchmark is made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum

from contenders import Contender

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30


@dataclass(frozen=True)
class Series:
    """One time that a contender reports in every round."""

    contender: Contender
    workload: str
    size: int
    label: str = "copy"
    title: str = ""

    @property
    def key(self) -> str:
        return f"{self.workload}:{self.size}"

    @property
    def name(self) -> str:
        return self.title or self.contender.name

    def by(self, *others: Contender) -> tuple[Series, ...]:
        return tuple(replace(self, contender=other) for other in others)

    def baseline(self, label: str) -> tuple[Series, ...]:
        """What the same process timed in turn with this one."""
        return (replace(self, label=label, title=label),)


class Measure(Enum):
    RATE = "rate"  # their time over ours, at least the bound
    TIME = "time"  # our time over theirs, at most the bound
    EXCESS = "excess_us"  # our time less theirs, at most the bound


@dataclass(frozen=True)
class Goal:
    """A comparison with the fastest of `against`. Without a bound it is only reported."""

    measure: Measure
    against: tuple[Series, ...]
    bound: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    description: str
    ours: Series
    # The route that our copies must report, or the row measured something else.
    route: str
    goals: tuple[Goal, ...]
    # Bytes per operation, to show a bandwidth instead of a time.
    bulk: int = 0
    # With fewer cores the row would measure the scheduler, and is not run.
    cores: int = 1

    @property
    def needs_gpu(self) -> bool:
        return self.ours.contender.program == "ours-gpu"

    @property
    def series(self) -> list[Series]:
        others = (series for goal in self.goals for series in goal.against)
        return list(dict.fromkeys((self.ours, *others)))


def size_name(size: int) -> str:
    for unit, suffix in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit}{suffix}"
    return f"{size}B"
