"""What a row of the benchmark is made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto

from contenders import KERNELS_OURS, NODE_OURS_GPU, Contender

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
    MILLIONS = "millions_per_s"  # our operations in a microsecond, at least the bound
    COUNT = "count"  # our number, at most the bound

    @property
    def is_absolute(self) -> bool:
        """The peers are then only shown."""
        return self in (Measure.MILLIONS, Measure.COUNT)

    @property
    def is_minimum(self) -> bool:
        return self in (Measure.RATE, Measure.MILLIONS)


class Unit(Enum):
    """How a row's results are shown."""

    TIME = auto()
    RATE = auto()
    COUNT = auto()


@dataclass(frozen=True)
class Goal:
    """A comparison with the fastest of `against`. Without a bound it is only reported."""

    measure: Measure
    against: tuple[Series, ...]
    bound: float | None = None

    def missed_by(self, value: float) -> bool:
        if self.bound is None:
            return False
        return value < self.bound if self.measure.is_minimum else value > self.bound


class Figure(Enum):
    """A file of plots against size, named after the member."""

    COPIES = ("Blocking copies", 2)
    COLLECTIVES = ("Collectives", 3)
    SHMEM = ("One OpenSHMEM program on both libraries", 2)

    def __init__(self, title: str, columns: int) -> None:
        self.title = title
        self.columns = columns


@dataclass(frozen=True)
class Panel:
    """One plot of a figure. Its rows differ only in size."""

    figure: Figure
    title: str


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
    unit: Unit = Unit.TIME
    panel: Panel | None = None

    @property
    def needs_gpu(self) -> bool:
        return self.ours.contender.program in (NODE_OURS_GPU.program, KERNELS_OURS.program)

    @property
    def series(self) -> list[Series]:
        others = (series for goal in self.goals for series in goal.against)
        return list(dict.fromkeys((self.ours, *others)))


def size_name(size: int) -> str:
    for unit, suffix in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit}{suffix}"
    return f"{size}B"
