"""usage: bench_plots.py DIRECTORY, with bench/ on PYTHONPATH. Checks plots of fixed results."""

from __future__ import annotations

import math
import re
import sys
import unittest
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import plot_sizes
import plot_targets
from plots import write_plots
from report import Finding, Result
from rows import ROWS

SVG = "{http://www.w3.org/2000/svg}"
# With what is special to gnuplot or to XML.
HARDWARE = "2 cores of Acme's \"x_1^2\" <A&B> `echo no` @home; 100% \\n"
STALLED = Result([math.inf])


def finding(name: str, *results: float | Result) -> Finding:
    """Takes a time for each of the row's series, ours first."""
    row = next(row for row in ROWS if row.name == name)
    filled = (r if isinstance(r, Result) else Result([r]) for r in results)
    return Finding(row, dict(zip(row.series, filled, strict=True)))


def every_row() -> list[Finding]:
    times = ([Result([n + 1, n + 2, n + 4]) for n in range(len(row.series))] for row in ROWS)
    return [finding(row.name, *results) for row, results in zip(ROWS, times)]


def texts(root: ElementTree.Element) -> list[str]:
    return ["".join(text.itertext()).strip() for text in root.iter(f"{SVG}text")]


def in_colour(colour: str, element: ElementTree.Element, attribute: str) -> bool:
    red, green, blue = bytes.fromhex(colour[1:])
    return element.get(attribute, "").replace(" ", "") == f"rgb({red},{green},{blue})"


def corners(element: ElementTree.Element, attribute: str) -> list[tuple[float, float]]:
    pairs = re.findall(r"([\d.]+),([\d.]+)", element.get(attribute, ""))
    return [(float(x), float(y)) for x, y in pairs]


class Plots(unittest.TestCase):
    def draw(self, findings: Sequence[Finding]) -> dict[str, str]:
        directory = Path(sys.argv[1], self.id())
        directory.mkdir(exist_ok=True)
        written = write_plots(directory, findings, HARDWARE)
        self.assertCountEqual(written, directory.iterdir())
        return {path.stem: path.read_text(encoding="utf-8") for path in written}

    def test_all_rows_give_small_titled_files_that_repeat(self) -> None:
        files = self.draw(every_row())
        self.assertCountEqual(files, ["targets", "copies", "collectives", "shmem"])
        self.assertEqual(files, self.draw(every_row()))
        for svg in files.values():
            self.assertLess(len(svg), 150_000)
            self.assertTrue(any(t.endswith(HARDWARE) for t in texts(ElementTree.fromstring(svg))))
        targeted = {row.name for row in ROWS if any(g.bound is not None for g in row.goals)}
        self.assertLessEqual(targeted, set(texts(ElementTree.fromstring(files["targets"]))))

    def test_overview_puts_losses_first_and_to_the_left(self) -> None:
        findings = [
            finding("node-put-words", 1, 8, 9),  # 8x the rate, for a target of 4x
            finding("node-put-fence", 20, 10, 30),  # 2x the time, for 1x
            finding("gpu-ipc-put-8B", 3000, 1000),  # 3 us, where 2 are allowed
            finding("kernel-spills", 0, 208),  # on the target of 0
            finding("shmem-static-node-g", 1000, 1),  # far slower, with no target
            finding("shmem-static-node-p", 1, 1000),  # faster, with no target
            finding("tcp-put-8B", Result(problem="hung"), 1, 1, 1),
            Finding(ROWS[-1], not_run="there is no GPU"),
        ]
        files = self.draw(findings)
        self.assertCountEqual(files, ["targets"])
        root = ElementTree.fromstring(files["targets"])
        names = [text for text in texts(root) if text in {row.name for row in ROWS}]
        self.assertEqual(names, [findings[index].row.name for index in (6, 4, 1, 2, 3, 0)])
        self.assertIn("2.000x the time of OSHMEM; target at most 1x: MISSED", texts(root))
        self.assertIn("Results against their targets; rows not run: 1", texts(root))

        left, right = plot_targets.LEFT, plot_targets.WIDTH - plot_targets.RIGHT
        for verdict, margins in ("MISSED", [1 / 2, 2 / 3]), ("met", [1, 2]), ("reported", [1 / 4]):
            colour = plot_targets.BARS[verdict][1]
            boxes = (corners(p, "points") for p in root.iter() if in_colour(colour, p, "fill"))
            bars = [[x for x, _ in box] for box in boxes if box[0][1] >= plot_targets.TOP]
            self.assertEqual(len(bars), len(margins), verdict)
            for bar, margin in zip(bars, margins):
                # One end is in the middle, at the target.
                end = (min(bar) + max(bar) - left - right) / (right - left) * 2
                self.assertAlmostEqual(plot_targets.LONGEST**end, margin, delta=0.02)

    def test_curves_have_the_rates_and_their_ranges(self) -> None:
        # Ours is at 1 GB/s, in a range from 0.5 to 4, and then at 2 GB/s.
        spread = Result([4096 / rate for rate in (0.5, 1, 1, 4)] + [math.inf])
        findings = [
            finding("node-put-4KiB", spread, 4096, STALLED, Result(problem="not built")),
            finding("node-put-64KiB", 32768, 4096, STALLED, 4096 * 8),
        ]
        root = ElementTree.fromstring(self.draw(findings)["copies"])
        shown = set(texts(root))
        self.assertLessEqual({"same node, put", "4KiB", "64KiB", "ours", "memcpy", "MPI sm"}, shown)
        self.assertNotIn("OSHMEM", shown)

        colour = plot_sizes.STYLES["ours"][0]
        paths = [corners(p, "d") for p in root.iter() if in_colour(colour, p, "stroke")]
        ranges, (*_, (first_x, at_one), (_, at_two)) = (path for path in paths if path)
        rates = [1 + (y - at_one) / (at_two - at_one) for x, y in ranges if x == first_x]
        self.assertAlmostEqual(min(rates), 0.5, delta=0.1)
        self.assertAlmostEqual(max(rates), 4, delta=0.1)

    def test_rows_that_did_not_run_give_no_files(self) -> None:
        self.assertEqual(self.draw([Finding(row, not_run="no cores") for row in ROWS]), {})


unittest.main(argv=sys.argv[:1])
