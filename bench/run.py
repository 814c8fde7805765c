#!/usr/bin/env -S python3 -B
"""Measure the library beside OSHMEM, MPI and NVSHMEM, in turn over several rounds.

Build the programs first, with `make bench-programs`. All traffic stays on this machine.
The exit status is 1 if one of the library's own runs failed, or gnuplot did; a missed target is
only reported.
"""

from __future__ import annotations

import argparse
import fnmatch
import math
import os
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import gnuplot
from comparison import Row, Series
from contenders import (
    NODE_OURS,
    Contender,
    Launcher,
    Outcome,
    count_cores,
    gpu_compiler,
    processor_name,
)
from plots import write_plots
from report import Finding, Result, write_csv, write_text
from rows import ROWS

Plan = dict[Contender, list[str]]


class Tournament:
    """Runs contenders, and keeps what each workload reported, or why it did not."""

    def __init__(self, launcher: Launcher, verbose: bool) -> None:
        self.launcher = launcher
        self.verbose = verbose
        self.outcomes: dict[tuple[Contender, str], list[Outcome]] = defaultdict(list)
        self.problems: dict[tuple[Contender, str], str] = {}

    def play(self, contender: Contender, wanted: Sequence[str]) -> None:
        """A failure is charged to the first unfinished workload, and a new job runs the rest."""
        if not self.launcher.path(contender).exists():
            self.problems.update({(contender, key): contender.unbuilt for key in wanted})
        keys = [key for key in wanted if (contender, key) not in self.problems]
        while keys:
            if self.verbose:
                settings = [f"{name}={value}" for name, value in contender.settings]
                note(shlex.join(settings + self.launcher.command(contender, keys)))
            run = self.launcher.run(contender, keys)
            while keys and (outcome := run.outcome(keys[0])).done == contender.locales:
                self.outcomes[contender, keys.pop(0)].append(outcome)
            if keys:
                note(f"{contender.name}, {keys[0]}: {run.ending}\n{run.output[-2000:]}")
                self.problems[contender, keys.pop(0)] = run.ending
            elif self.verbose:
                note(run.output)

    def result(self, series: Series, route: str) -> Result:
        if problem := self.problems.get((series.contender, series.key)):
            return Result(problem=problem)
        outcomes = self.outcomes[series.contender, series.key]
        if strays := {taken for outcome in outcomes for taken in outcome.routes} - {route}:
            return Result(problem=f"went by {', '.join(sorted(strays))} instead of {route}")
        if any(series.label not in outcome.nanoseconds for outcome in outcomes):
            return Result(problem="could not be timed")
        return Result([outcome.nanoseconds[series.label] for outcome in outcomes])

    def finding(self, row: Row) -> Finding:
        return Finding(row, {series: self.result(series, row.route) for series in row.series})


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def make_plan(rows: Sequence[Row]) -> Plan:
    plan: Plan = defaultdict(list)
    for row in rows:
        for series in row.series:
            if series.key not in plan[series.contender]:
                plan[series.contender].append(series.key)
    return plan


def positive_number(text: str) -> float:
    value = float(text)
    if not (0 < value < math.inf):
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def positive_integer(text: str) -> int:
    positive_number(text)
    return int(text)


def select_rows(patterns: str) -> list[Row]:
    chosen: set[Row] = set()
    for pattern in map(str.strip, patterns.lower().split(",")):
        matching = {row for row in ROWS if fnmatch.fnmatchcase(row.name.lower(), f"{pattern}*")}
        if not pattern or not matching:
            raise argparse.ArgumentTypeError(f"no row begins with '{pattern}'; see --list")
        chosen |= matching
    return [row for row in ROWS if row in chosen]


def why_not_writable(directory: Path) -> str:
    """Makes it if need be."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        return "not a directory" if isinstance(error, FileExistsError) else str(error.strerror)
    return "" if os.access(directory, os.W_OK | os.X_OK) else "not writable"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", nargs="?", type=Path, default=Path(), help="the build directory (default: .)")
    add("--rows", type=select_rows, default=list(ROWS), help="starts of names: tcp,node-*-1MiB")
    add("--rounds", type=positive_integer, help="default: 5, or 3 if all rows need a GPU")
    add("--seconds", type=positive_number, default=0.1, help="per timed loop (default: 0.1)")
    add("--timeout", type=positive_number, default=60, help="before a job is hung (default: 60)")
    add("--mpirun", default="mpirun", help="Open MPI's launcher (default: mpirun)")
    add("--kernels", choices=("hipcc", "nvcc"), default=gpu_compiler(), help="default: by the card")
    add("--csv", action="store_true", help="write CSV instead of text")
    add("--plots", type=Path, metavar="DIRECTORY", help="also draw SVG plots there, with gnuplot")
    add("--list", action="store_true", help="list the rows, and run nothing")
    add("--verbose", action="store_true", help="show every command and its output")
    arguments = parser.parse_args()
    if not arguments.list:
        if not (arguments.build / "bench" / NODE_OURS.program).exists():
            parser.error(f"no programs in {arguments.build}/bench; run `make bench-programs` there")
        if not shutil.which(arguments.mpirun):
            parser.error(f"--mpirun: {arguments.mpirun} was not found")
        if arguments.plots and (problem := why_not_writable(arguments.plots)):
            parser.error(f"--plots: {arguments.plots}: {problem}")
    return arguments


class Gpu(NamedTuple):
    name: str = ""
    # Empty unless the program says that there is none: a crash must show in the rows.
    absence: str = ""


def find_gpu(launcher: Launcher, program: str) -> Gpu:
    probe = Contender("ours", program, locales=1)
    if not launcher.path(probe).exists():
        path = f"bench/{launcher.path(probe).name}"
        return Gpu(absence=f"{path} is not built; make builds it where it has a card")
    run = launcher.run(probe, [])
    return Gpu(run.remark("gpu") or "", run.remark("no-gpu") or "")


def why_not_run(row: Row, gpus: Mapping[str, Gpu]) -> str:
    if row.cores > count_cores():
        return f"needs {row.cores} cores, and there are {count_cores()}"
    return gpus.get(row.ours.contender.program, Gpu()).absence


def describe_hardware(gpus: Mapping[str, Gpu]) -> str:
    cards = sorted({gpu.name for gpu in gpus.values() if gpu.name})
    return ", with ".join([f"{count_cores()} core(s) of {processor_name()}", *cards])


def draw(directory: Path, findings: Sequence[Finding], conditions: str) -> bool:
    """Returns False after a failure. Having no gnuplot is none."""
    if not gnuplot.is_installed():
        note(gnuplot.MISSING)
        return True
    try:
        paths = write_plots(directory, findings, conditions)
    except (gnuplot.GnuplotError, OSError) as error:
        note(f"Cannot draw the plots: {error}")
        return False
    note(f"Plots: {', '.join(map(str, paths)) or 'none for these rows'}")
    return True


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = arguments.rows
    if arguments.list:
        for row in rows:
            print(f"{row.name:<36}{row.description}")
        return 0

    launcher = Launcher(
        arguments.build.resolve(),
        arguments.mpirun,
        arguments.seconds,
        arguments.timeout,
        arguments.kernels,
    )
    gpu_programs = {row.ours.contender.program for row in rows if row.needs_gpu}
    gpus = {program: find_gpu(launcher, program) for program in sorted(gpu_programs)}
    runnable = [row for row in rows if not why_not_run(row, gpus)]
    rounds = arguments.rounds or (3 if all(row.needs_gpu for row in rows) else 5)
    hardware = describe_hardware(gpus)
    note(f"On {hardware}")
    if arguments.plots and not gnuplot.is_installed():
        note(gnuplot.MISSING)
    tournament = Tournament(launcher, arguments.verbose)
    for number in range(1, rounds + 1 if runnable else 0):
        note(f"Round {number} of {rounds}")
        for contender, keys in make_plan(runnable).items():
            tournament.play(contender, keys)

    findings = [
        Finding(row, not_run=why) if (why := why_not_run(row, gpus)) else tournament.finding(row)
        for row in rows
    ]
    conditions = f"{rounds} round(s), on {hardware}"
    if arguments.csv:
        write_csv(findings)
    else:
        print(f"Medians and ranges over {conditions}\n")
        write_text(findings)
    sys.stdout.flush()
    drawn = not arguments.plots or draw(arguments.plots, findings, conditions)
    failed = (
        result.absence
        for finding in findings
        for series, result in finding.results.items()
        if series.contender.ours
    )
    return 1 if any(failed) or not drawn else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
