"""usage: make_pages.py LOWDOWN RELEASE FOLDER

Writes the manual as man pages, in FOLDER/man1, man3 and man7.

A section whose heading is followed by a block fenced as `c synopsis` or `sh synopsis` becomes a
page of its own. It is named for the first call or command there, and the others are aliases. What
remains of docs/NAME.md becomes communication-NAME(7). Links and mentions of calls make SEE ALSO.
The calls on tiles share their rules, so each is an alias in man3 for communication-tiles(7).
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from manual import LINK, PROTOTYPE, TOP, Block, anchors, documents, read

# These are about the source tree, and are read there.
LEFT_OUT = {"README", "architecture", "building", "performance"}
# Subheadings that are sections of a man page in their own right.
SECTIONS = {"Options", "Environment", "Exit status", "Errors"}
OVERVIEW = TOP / "docs/reference.md"
TILES = TOP / "docs/tiles.md"
PREFACE = (
    "Build with `pkg-config --cflags --libs communication`. **communication**(7) has the rules for "
    "types, and **comm_strerror**(3) the statuses and the errors that all calls share."
)


@dataclass
class Page:
    source: Path
    section: int
    names: list[str]
    summary: str
    synopsis: str = ""
    blocks: list[Block] = field(default_factory=list)

    @property
    def citation(self) -> str:
        return f"**{self.names[0]}**({self.section})"


def page_of_section(source: Path, heading: Block, synopsis: Block) -> Page:
    text = synopsis.text
    summary = heading.title[0].lower() + heading.title[1:]
    if synopsis.fence == "sh synopsis":
        return Page(source, 1, re.findall(r"^\S+", text, re.M), summary, text)
    header = re.fullmatch(r"#include <((.*)\.h)>", text)
    if not header:
        names = [found[2] for found in PROTOTYPE.finditer(text)]
        return Page(source, 3, names, summary, f"#include <communication.h>\n\n{text}")
    # A synopsis that is only a header stands for the functions that it declares.
    code = (TOP / "include" / header[1]).read_text(encoding="utf-8")
    code = re.sub(r"COMM_API (__attribute__\S+ )?|\s+COMM_ADDRESS_ONLY\(\d\)", "", code)
    functions = list(PROTOTYPE.finditer(code))
    declarations = "\n".join(" ".join(found[0].split()) for found in functions)
    names = [header[2].replace("/", "-"), *(found[2] for found in functions)]
    return Page(source, 3, names, summary, f"{text}\n\n{declarations}")


def pages_of(source: Path) -> list[Page]:
    """The guide, and then the pages of its sections, whose headings the guide keeps as an index."""
    title, *blocks = read(source)
    name = "communication" if source == OVERVIEW else f"communication-{source.stem}"
    guide = Page(source, 7, [name], title.title)
    pages = [guide]
    page = guide
    for block, following in zip(blocks, [*blocks[1:], title]):
        if block.level == 2 and following.is_synopsis:
            page = page_of_section(source, block, following)
            pages.append(page)
            guide.blocks.append(Block(block.line, f"{page.citation}\n: {block.title}"))
        elif block.level == 2:
            page = guide
        if not block.is_synopsis:
            page.blocks.append(block)
    return pages


def tile_calls() -> list[str]:
    """Those that the guide shows as calls, less the members of classes, which are indented."""
    shown = set(re.findall(r"`(\w+)\(", TILES.read_text(encoding="utf-8")))
    headers = TOP.glob("include/communication/detail/tile/*.h")
    code = "".join(path.read_text(encoding="utf-8") for path in headers)
    return sorted(shown & set(re.findall(r"^(?:\w[^(\n]* )?(\w+)\(", code, re.M)))


def folded(synopsis: str) -> str:
    """Breaks prototypes between their parameters, to suit a terminal of 80 columns."""
    lines: list[str] = []
    for declaration in re.sub(r",\n +", ", ", synopsis).splitlines():
        first, *parameters = re.split(r"(?<=,) ", declaration)
        lines.append(first)
        for parameter in parameters:
            if len(lines[-1]) + len(parameter) >= 70:
                lines.append("   ")
            lines[-1] += f" {parameter}"
    return "\n".join(lines)


def as_definitions(rows: list[list[str]]) -> str:
    """A table as a list, which fits any terminal. Beyond two columns, cells carry their header."""
    header, *body = rows
    entries = []
    term = ""
    for row in body:
        term = row[0] or term
        cells = [
            f"*{label}:* {cell}" if label and len(header) > 2 else cell
            for label, cell in zip(header[1:], row[1:])
            if cell
        ]
        definition = "  \n  ".join(cells)
        entries.append(f"{term}\n: {definition}" if cells else term)
    labels = [label for label in (header if len(header) == 2 else header[:1]) if label]
    # A label of one word, such as "call", says nothing that the entries do not.
    if any(" " in label for label in labels):
        entries.insert(0, f"*{' / '.join(labels)}:*")
    return "\n\n".join(entries)


class Writer:
    """Turns one page into Markdown that has the form of a man page."""

    def __init__(self, page: Page, pages: list[Page]) -> None:
        self.page = page
        self.pages = pages
        self.cited = {(7, "communication")}

    def target_of(self, path: Path, anchor: str) -> Page | None:
        candidates = [page for page in self.pages if page.source == path]
        if not candidates or not anchor:
            return candidates[0] if candidates else None
        heading = anchors(read(path))[anchor]
        return next((page for page in candidates if heading in page.blocks), candidates[0])

    def link(self, found: re.Match[str]) -> str:
        if "://" in found[2]:
            return f"{found[1]} ({found[2]})"
        file, _, anchor = found[2].partition("#")
        path = (self.page.source.parent / file).resolve() if file else self.page.source
        target = self.target_of(path, anchor)
        if target is None:
            return f"{found[1]} (*{path.relative_to(TOP)}* in the source)"
        self.cited.add((target.section, target.names[0]))
        return found[1] if target is self.page else f"{found[1]} ({target.citation})"

    def prose(self, text: str) -> str:
        mentioned = set(re.findall(r"`(comm[\w+-]+)", text))
        for page in self.pages:
            if page is not self.page:
                self.cited |= {(page.section, name) for name in mentioned & set(page.names)}
        return LINK.sub(self.link, text)

    def block(self, block: Block) -> str:
        if block.fence is not None:
            return f"```\n{block.text}\n```"
        if not block.level:
            return self.prose(as_definitions(block.rows) if block.rows else block.text)
        if self.page.section == 7:
            is_section = block.level == 2
        else:
            is_section = block.title in SECTIONS
        return f"# {block.title.upper()}" if is_section else f"## {block.title}"

    def markdown(self) -> str:
        page = self.page
        # A header's functions are too many to list twice.
        names = page.names[:1] if page.names[0].startswith("communication") else page.names
        parts = ["# NAME", f"{', '.join(names)} - {page.summary}"]
        body = page.blocks
        if page.synopsis:
            parts += ["# SYNOPSIS", f"```\n{folded(page.synopsis)}\n```"]
            body = body[1:]
        if page.section == 3:
            parts.append(PREFACE)
            self.cited.add((3, "comm_strerror"))
        if not body[0].level:
            parts.append("# DESCRIPTION")
        parts += [self.block(block) for block in body]
        if page.source == OVERVIEW and page.section == 7:
            others = [other for other in self.pages if other.section != 3]
            self.cited |= {(other.section, other.names[0]) for other in others}
        self.cited.discard((page.section, page.names[0]))
        cited = ", ".join(f"**{name}**({section})" for section, name in sorted(self.cited))
        return "\n\n".join([*parts, "# SEE ALSO", cited]) + "\n"


def convert(lowdown: str, markdown: str, metadata: dict[str, str]) -> str:
    options = ["-s", "-tman", "--out-no-smarty"]
    options += [f"--parse-no-{each}" for each in ("autolink", "intraemph", "metadata", "super")]
    options += [f"-M{key}={value}" for key, value in metadata.items()]
    roff = subprocess.run(
        [lowdown, *options], input=markdown, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout
    # Terminals have no constant-width font, so code is bold, as in other pages.
    roff = re.sub(r"\\f(C|\(CR|\[CR\])", r"\\fB", roff)
    # apropos wants a heading on one line, and mandoc no paragraph or spacing straight after it.
    spacing = r"\.[LP]P\n|\.if [nt] \\\n\.sp .*\n"
    roff = re.sub(rf"^(\.S[HS])\s(.*\n)(?:{spacing})*", r"\1 \2", roff, flags=re.M)
    # Names and options are to be copied, so they are not hyphenated, and keep their minus signs.
    # Groff goes back to HY and AD at each paragraph, or before 1.23 after each example.
    plain = ".nr HY 0\n.ds AD l\n.nh\n.ad l\n"
    roff = re.sub(r"^\.(TH .*|EE)\n", rf"\g<0>{plain}", roff, flags=re.M)
    return re.sub(r"^[^.].*", lambda line: re.sub(r"(?<!\\)-", r"\\-", line[0]), roff, flags=re.M)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name that two pages give is an error.
    with open(path, "x", encoding="utf-8") as file:
        file.write(text)


def main(lowdown: str, release: str, folder: str) -> None:
    sources = [path for path in documents() if path.stem not in LEFT_OUT]
    pages = [page for source in sources for page in pages_of(source)]
    changed = os.environ.get("SOURCE_DATE_EPOCH") or max(path.stat().st_mtime for path in sources)
    date = time.strftime("%Y-%m-%d", time.gmtime(float(changed)))
    for page in pages:
        name, *aliases = page.names
        section = str(page.section)
        metadata = {"title": name, "section": section, "date": date, "source": release}
        metadata["volume"] = "Communication Manual"
        file = f"man{section}/{name}.{section}"
        write(Path(folder, file), convert(lowdown, Writer(page, pages).markdown(), metadata))
        for alias in aliases:
            write(Path(folder, f"man{section}/{alias}.{section}"), f".so {file}\n")
    for call in tile_calls():
        write(Path(folder, f"man3/{call}.3"), ".so man7/communication-tiles.7\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
