"""Reads the manual's Markdown, for the man pages and for the tests of the manual."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent

LINK = re.compile(r"\[((?:`[^`]*`|[^][`])*)\]\(([^)\s]+)\)")
PROTOTYPE = re.compile(r"^(?!typedef)(\w[\w *]*?)\b(comm\w+)\(([^;]*)\);", re.M)


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a table or a piece of code."""

    line: int
    text: str
    fence: str | None = None  # For code, the words after the backticks.

    @property
    def level(self) -> int:
        """That of a heading, and otherwise 0."""
        marks = re.match(r"(#+) ", self.text)
        return len(marks[1]) if marks and self.fence is None else 0

    @property
    def title(self) -> str:
        return self.text[self.level :].strip()

    @property
    def is_synopsis(self) -> bool:
        return self.fence is not None and self.fence.endswith(" synopsis")

    @property
    def rows(self) -> list[list[str]]:
        """A table's cells, beginning with its header. Other blocks have none."""
        if self.fence is not None or not self.text.startswith("|"):
            return []
        header, _, *body = self.text.splitlines()
        return [
            [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
            for row in [header, *body]
        ]


def documents() -> list[Path]:
    return [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def read(path: Path) -> list[Block]:
    text = path.read_text(encoding="utf-8")
    pattern = r"^```([^\n]*)\n(.*?)\n```$|^(#+ [^\n]+|(?:(?!```)[^\n]+\n?)+)"
    return [
        Block(text.count("\n", 0, found.start()) + 1, (found[2] or found[3]).rstrip(), found[1])
        for found in re.finditer(pattern, text, re.M | re.S)
    ]


def anchors(blocks: list[Block]) -> dict[str, Block]:
    """The headings, under the names that GitHub gives them."""
    named: dict[str, Block] = {}
    for block in blocks:
        if block.level:
            name = plain = re.sub(r"[^\w -]", "", block.title.lower()).replace(" ", "-")
            repeats = 0
            while name in named:
                repeats += 1
                name = f"{plain}-{repeats}"
            named[name] = block
    return named
