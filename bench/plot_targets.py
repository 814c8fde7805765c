"""Plots every result against its target, the worst first."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import gnuplot
from comparison import Goal, Measure
from gnuplot import WIDTH, quote
from report import Finding, Judgement, show_judgement

LINE_HEIGHT = 14
# The margins around the bars, in pixels.
TOP, BOTTOM, LEFT, RIGHT = gnuplot.HEADING_HEIGHT + 28, 12, 220, 400
# Longer bars are cut. The text beside them has the figure.
LONGEST = 4
# The legend and the colour for each verdict that has a bar.
BARS = {
    "MISSED": ("missed", "#d55e00"),
    "reported": ("slower, with no target", "#e6b800"),
    "undecided": ("a peer gave no time", "#999999"),
    "met": ("met", "#0072b2"),
}


@dataclass(frozen=True)
class Line:
    name: str
    text: str
    verdict: str
    # How many times better than the target, or than the peer if there is none.
    margin: float | None


def margin_of(finding: Finding, goal: Goal, judgement: Judgement) -> float | None:
    value, bound = judgement.value, 1 if goal.bound is None else goal.bound
    if value is None:
        return None
    if goal.measure is Measure.EXCESS:
        # A difference may be negative, so the whole times are compared.
        ours = (finding.results[finding.row.ours].median or 0) / 1000
        value, bound = ours, ours - value + (goal.bound or 0)
    if goal.measure.is_minimum:
        return value / bound
    return 1 if value == bound else bound / value if value else math.inf


def lines_of(findings: Sequence[Finding]) -> Iterator[Line]:
    """Every target of the rows that ran, and whatever is slower or failed without having one."""
    for finding in findings:
        for goal in () if finding.not_run else finding.row.goals:
            judgement = finding.judge(goal)
            margin = margin_of(finding, goal, judgement)
            slower = margin is not None and margin < 1
            if goal.bound is not None or slower or judgement.verdict == "FAILED":
                text = show_judgement(goal, judgement)
                yield Line(finding.row.name, text, judgement.verdict, margin)


def draw(findings: Sequence[Finding], conditions: str) -> str | None:
    """Returns SVG, or None if there is nothing to show."""
    lines = sorted(lines_of(findings), key=lambda line: line.margin or 0)
    if not lines:
        return None
    height = TOP + len(lines) * LINE_HEIGHT + BOTTOM
    not_run = sum(1 for finding in findings if finding.not_run)
    title = "Results against their targets" + (f"; rows not run: {not_run}" if not_run else "")
    commands = [
        *gnuplot.heading(title, f"Medians over {conditions}", height),
        f"set lmargin at screen {LEFT / WIDTH:.5f}",
        f"set rmargin at screen {1 - RIGHT / WIDTH:.5f}",
        f"set tmargin at screen {1 - TOP / height:.5f}",
        f"set bmargin at screen {BOTTOM / height:.5f}",
        f"set logscale x2; set x2range [{1 / LONGEST}:{LONGEST}]; set xrange [0:1]",
        f"set yrange [{len(lines) - 0.5}:-0.5]; unset xtics; unset ytics; unset border",
        "set x2tics scale 0 ('4x worse' 0.25, '2x' 0.5, 'target' 1, '2x' 2, '4x better' 4)",
        "set grid x2tics linetype 1 linecolor '#cccccc'; set style fill solid noborder",
    ]
    for number, line in enumerate(lines):
        place = f"first {number} font ',10'"
        commands.append(f"set label {quote(line.name)} at graph -0.02, {place} right")
        commands.append(f"set label {quote(line.text)} at graph 1.02, {place} left")
    # The line at the target is there even if no result has a bar.
    commands += gnuplot.block("target", [(1, -0.5), (1, len(lines) - 0.5)])
    barred = {line.verdict for line in lines if line.margin is not None}
    legends = [legend for verdict, (legend, _) in BARS.items() if verdict in barred]
    plots = []
    for verdict, (legend, colour) in BARS.items():
        bars = [
            (number, min(max(line.margin, 1 / LONGEST), LONGEST))
            for number, line in enumerate(lines)
            if line.verdict == verdict and line.margin is not None
        ]
        if bars:
            commands += gnuplot.block(verdict, bars)
            plots.append(
                f"${verdict} using (1):1:(1):2:($1 - 0.35):($1 + 0.35) axes x2y1 with boxxyerror"
                f" linecolor '{colour}' {gnuplot.legend_entry(legend, legends, height)}"
            )
    plots.append("$target axes x2y1 with lines linecolor 'black' notitle")
    return gnuplot.render([*commands, f"plot {', '.join(plots)}"], height)
