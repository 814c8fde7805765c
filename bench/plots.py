"""Writes the plots of a run, as SVG files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import plot_sizes
import plot_targets
from comparison import Figure
from report import Finding


def write_plots(directory: Path, findings: Sequence[Finding], conditions: str) -> list[Path]:
    """Replaces only the plots for which there are results, and none if gnuplot fails."""
    drawings = {"targets": plot_targets.draw(findings, conditions)}
    for figure in Figure:
        drawings[figure.name.lower()] = plot_sizes.draw(figure, findings, conditions)
    files = {directory / f"{name}.svg": svg for name, svg in drawings.items() if svg}
    for path, svg in files.items():
        draft = path.with_suffix(".draft")
        try:
            draft.write_text(svg, encoding="utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return list(files)
