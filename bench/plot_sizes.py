"""Plots rate or time against size, for us and each peer, with the range over the rounds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import gnuplot
from comparison import Figure, Row, size_name
from gnuplot import quote
from report import Finding

PANEL_HEIGHT = 240
# Okabe and Ito's colours, which the colour-blind can tell apart, each with a mark of its own.
STYLES = {
    "ours": ("#0072b2", 7),
    "OSHMEM": ("#d55e00", 4),
    "MPI sm": ("#009e73", 8),
    "MPI tcp": ("#56b4e9", 10),
    "MPI ucx": ("#cc79a7", 12),
}
BASELINE_STYLE = ("#666666", 2)
# gnuplot's own error bars blank a disc around each median, which hides a narrow range.
RANGE_BARS = "using 1:3:(0):($4 - $3) with vectors heads size screen 0.004,90 fixed"


class Point(NamedTuple):
    size: int
    median: float
    lowest: float
    highest: float


def height_of(nanoseconds: float, row: Row) -> float:
    return row.bulk / nanoseconds if row.bulk else nanoseconds


def curves_of(findings: Sequence[Finding]) -> dict[str, list[Point]]:
    """A series without a time has no point, and a stalled round no part in the range."""
    curves: dict[str, list[Point]] = defaultdict(list)
    for finding in findings:
        for series, result in finding.results.items():
            if result.median is not None:
                heights = [height_of(s, finding.row) for s in result.samples if math.isfinite(s)]
                median = height_of(result.median, finding.row)
                curves[series.name].append(Point(series.size, median, min(heights), max(heights)))
    return curves


def time_tick(exponent: int) -> str:
    thousands = min(max(exponent // 3, 0), 3)
    unit = ("ns", "µs", "ms", "s")[thousands]
    return f"'{10 ** (exponent - 3 * thousands)} {unit}' 1e{exponent}"


def panel_commands(
    title: str, findings: Sequence[Finding], legend: Mapping[str, str]
) -> Iterator[str]:
    curves = curves_of(findings)
    sizes = sorted(finding.row.ours.size for finding in findings)
    highest = max(point.highest for points in curves.values() for point in points)
    lowest = min(point.lowest for points in curves.values() for point in points)
    yield f"set title {quote(title)} offset 0,-0.6"
    yield f"set xrange [{sizes[0] / 2}:{sizes[-1] * 2}]"
    yield f"set xtics ({', '.join(f'{quote(size_name(size))} {size}.0' for size in sizes)})"
    if findings[0].row.bulk:
        yield "unset logscale y; set ytics autofreq; set ylabel 'GB/s (higher is better)'"
        yield f"set yrange [0:{highest * 1.05:.6g}]"
    else:
        yield "set logscale y; set ylabel 'time (lower is better)'"
        bottom, top = math.floor(math.log10(lowest)), math.ceil(math.log10(highest * 1.05))
        yield f"set yrange [0.99e{bottom}:1.01e{top}]"
        yield f"set ytics ({', '.join(map(time_tick, range(bottom, top + 1)))})"
    plots = []
    for number, (name, points) in enumerate(curves.items()):
        colour, mark = STYLES.get(name, BASELINE_STYLE)
        yield from gnuplot.block(f"curve{number}", sorted(points))
        style = f"linecolor '{colour}' linewidth {2 if name == 'ours' else 1}"
        plots.append(f"$curve{number} {RANGE_BARS} {style} notitle")
        plots.append(
            f"$curve{number} with linespoints {style} pointtype {mark} pointsize 0.7"
            f" {legend.get(name, 'notitle')}"
        )
    yield f"plot {', '.join(plots)}"


def draw(figure: Figure, findings: Sequence[Finding], conditions: str) -> str | None:
    """Returns SVG, or None if nothing in the figure was measured."""
    grouped: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.row.panel and finding.row.panel.figure is figure:
            grouped[finding.row.panel.title].append(finding)
    panels = {title: members for title, members in grouped.items() if curves_of(members)}
    if not panels:
        return None
    columns = min(figure.columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    height = gnuplot.HEADING_HEIGHT + rows * PANEL_HEIGHT
    commands = [
        *gnuplot.heading(figure.title, f"Medians and ranges over {conditions}", height),
        "set logscale x; set xtics nomirror; set ytics nomirror; unset mytics; set border 3",
        "set grid ytics linetype 1 linecolor '#e4e4e4'",
        "set multiplot",
        f"set size {1 / columns:.4f},{PANEL_HEIGHT / height:.4f}",
    ]
    names = list(dict.fromkeys(name for members in panels.values() for name in curves_of(members)))
    legend = {name: gnuplot.legend_entry(name, names, height) for name in names}
    for index, (title, members) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        bottom = (rows - 1 - row) * PANEL_HEIGHT / height
        commands += [f"set origin {column / columns:.4f},{bottom:.4f}"]
        commands += [*panel_commands(title, members, legend), "unset label"]
        legend = {name: entry for name, entry in legend.items() if name not in curves_of(members)}
    return gnuplot.render([*commands, "unset multiplot"], height)
