"""Turns the rounds' times into medians, ratios and verdicts, as text or CSV."""

from __future__ import annotations

import csv
import math
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from comparison import Goal, Measure, Row, Series, Unit

NO_PROGRESS = "no progress while the target computes"
BOUND_UNITS = {
    Measure.RATE: "x",
    Measure.TIME: "x",
    Measure.EXCESS: " us",
    Measure.MILLIONS: " M/s",
    Measure.COUNT: "",
}


@dataclass(frozen=True)
class Result:
    """A series' time in each round, in nanoseconds, or why it has none."""

    samples: Sequence[float] = field(default_factory=list)
    problem: str = ""

    @property
    def median(self) -> float | None:
        if self.problem or math.isinf(statistics.median(self.samples)):
            return None
        return statistics.median(self.samples)

    @property
    def absence(self) -> str:
        return "" if self.median is not None else self.problem or NO_PROGRESS


@dataclass(frozen=True)
class Judgement:
    verdict: str
    best: Series | None = None
    value: float | None = None


@dataclass(frozen=True)
class Finding:
    row: Row
    results: dict[Series, Result] = field(default_factory=dict)
    # If set, there are no results.
    not_run: str = ""

    def judge(self, goal: Goal) -> Judgement:
        if self.not_run:
            return Judgement("not run")
        ours = self.results[self.row.ours].median
        if ours is None:
            return Judgement("FAILED")
        if goal.measure.is_absolute:
            value = ours if goal.measure is Measure.COUNT else 1000 / ours
            return Judgement("MISSED" if goal.missed_by(value) else "met", value=value)
        medians = {series: self.results[series].median for series in goal.against}
        timed = {series: median for series, median in medians.items() if median is not None}
        if not timed:
            return Judgement("reported" if goal.bound is None else "undecided")
        best = min(timed, key=timed.__getitem__)
        value = compare(goal.measure, ours, timed[best])
        if goal.bound is None:
            return Judgement("reported", best, value)
        if goal.missed_by(value):
            return Judgement("MISSED", best, value)
        # A peer that gave no time might have been the faster one.
        complete = all(series in timed or series.contender.optional for series in goal.against)
        return Judgement("met" if complete else "undecided", best, value)


def compare(measure: Measure, ours: float, theirs: float) -> float:
    if measure is Measure.RATE:
        return theirs / ours
    return ours / theirs if measure is Measure.TIME else (ours - theirs) / 1000


def show_time(nanoseconds: float, row: Row) -> str:
    if math.isinf(nanoseconds):
        return "stalled"
    if row.bulk:
        return f"{row.bulk / nanoseconds:.2f} GB/s"
    if row.unit is Unit.COUNT:
        return f"{nanoseconds:g}"
    if row.unit is Unit.RATE:
        return f"{1 / nanoseconds:.2f} G/s" if nanoseconds < 1 else f"{1000 / nanoseconds:.2f} M/s"
    for scale, unit in ((1e6, "ms"), (1e3, "us")):
        if nanoseconds >= scale:
            return f"{nanoseconds / scale:.2f} {unit}"
    return f"{nanoseconds:.2f} ns"


def show_result(result: Result, row: Row) -> str:
    if result.median is None:
        return result.absence
    ordered = sorted(result.samples, reverse=bool(row.bulk) or row.unit is Unit.RATE)
    spread = f"{show_time(ordered[0], row)} to {show_time(ordered[-1], row)}"
    return f"{show_time(result.median, row):>13}   ({spread})"


def show_judgement(goal: Goal, judgement: Judgement) -> str:
    unit = BOUND_UNITS[goal.measure]
    if goal.measure.is_absolute:
        comparison = "no figure" if judgement.value is None else f"{judgement.value:.4g}{unit}"
    elif judgement.best is None:
        comparison = f"no ratio to {' or '.join(series.name for series in goal.against)}"
    elif goal.measure is Measure.EXCESS:
        comparison = f"{judgement.value:+.2f} us on the time of {judgement.best.name}"
    else:
        comparison = f"{judgement.value:.3f}x the {goal.measure.value} of {judgement.best.name}"
    if goal.bound is None:
        return f"{comparison}; no target"
    side = "at least" if goal.measure.is_minimum else "at most"
    return f"{comparison}; target {side} {goal.bound:g}{unit}: {judgement.verdict}"


def write_text(findings: Sequence[Finding]) -> None:
    verdicts: Counter[str] = Counter()
    for finding in findings:
        row = finding.row
        verdicts.update(finding.judge(goal).verdict for goal in row.goals if goal.bound is not None)
        if finding.not_run:
            print(f"{row.name}: not run: {finding.not_run}")
            continue
        print(f"{row.name}: {row.description}")
        for series in row.series:
            print(f"    {series.name:<17}{show_result(finding.results[series], row)}")
        for goal in row.goals:
            print(f"    => {show_judgement(goal, finding.judge(goal))}")
    summary = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    print(f"\nTargets: {summary or 'none among these rows'}")


def write_csv(findings: Sequence[Finding]) -> None:
    """One line per series. A goal's columns are on the line of the series it was judged by."""
    columns = "row contender median_ns min_ns max_ns rounds problem measure value target verdict"
    writer = csv.DictWriter(sys.stdout, columns.split(), lineterminator="\n")
    writer.writeheader()
    for finding in findings:
        lines: dict[Series, dict[str, object]] = {}
        for series in finding.row.series:
            result = finding.results.get(series, Result(problem=finding.not_run))
            line: dict[str, object] = {"row": finding.row.name, "contender": series.name}
            if result.median is None:
                line.update(problem=result.absence)
            else:
                line.update(median_ns=f"{result.median:.4f}", rounds=len(result.samples))
                line.update(min_ns=min(result.samples), max_ns=max(result.samples))
            lines[series] = line
        for goal in finding.row.goals:
            judgement = finding.judge(goal)
            fallback = finding.row.ours if goal.measure.is_absolute else goal.against[0]
            lines[judgement.best or fallback].update(
                measure=goal.measure.value,
                value="" if judgement.value is None else f"{judgement.value:.4f}",
                target=goal.bound,
                verdict=judgement.verdict,
            )
        writer.writerows(lines.values())
