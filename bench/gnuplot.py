"""Runs gnuplot, and spells values in its language."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence

MISSING = "No plots without gnuplot. Install it (Debian's package is gnuplot-nox)."
WIDTH = 900
# The pixels at the top that the heading and the legend take.
HEADING_HEIGHT = 76


class GnuplotError(Exception):
    pass


def is_installed() -> bool:
    return shutil.which("gnuplot") is not None


def quote(text: str) -> str:
    """Nothing is special between single quotes."""
    return "'" + " ".join(text.split()).replace("'", "''") + "'"


def block(name: str, records: Iterable[Sequence[float]]) -> list[str]:
    """Defines the data $name."""
    lines = (" ".join(f"{value:.6g}" for value in record) for record in records)
    return [f"${name} << END", *lines, "END"]


def heading(title: str, subtitle: str, height: int) -> list[str]:
    return [
        f"set label {quote(text)} at screen 0.5, {1 - down / height:.5f} center font ',{size}'"
        for text, down, size in ((title, 18, 15), (subtitle, 39, 11))
    ]


def legend_entry(name: str, names: Sequence[str], height: int) -> str:
    """The end of a plot clause, which puts `name` in a centred line of `names`."""
    widths = [55 + 6.5 * len(other) for other in names]
    left = (WIDTH - sum(widths)) / 2 + sum(widths[: names.index(name)]) + 40
    return f"title {quote(name)} at screen {left / WIDTH:.5f}, {1 - 62 / height:.5f}"


def compact(svg: str) -> str:
    """Drops blanks, empty groups, and attributes that repeat SVG's defaults."""
    svg = re.sub(r"<g [^>]*>\s*</g>", "", svg)
    svg = re.sub(r' stroke-(width="1\.00"|linecap="butt"|linejoin="miter")', "", svg)
    lines = (" ".join(line.split()) for line in svg.splitlines())
    return "".join(f"{line}\n" for line in lines if line)


def render(commands: Sequence[str], height: int) -> str:
    """Returns SVG, on white so that it also shows on a dark page."""
    setup = [
        "set encoding utf8",
        f"set terminal svg size {WIDTH},{height} noenhanced background 'white'"
        " font 'sans-serif,11'",
        "set key Left reverse samplen 2",
    ]
    process = subprocess.run(
        ["gnuplot", "--default-settings"],
        input="\n".join([*setup, *commands, ""]),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if process.returncode != 0:
        raise GnuplotError(f"gnuplot failed: {process.stderr.strip()}")
    return compact(process.stdout)
