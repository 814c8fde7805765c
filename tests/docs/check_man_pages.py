"""usage: check_man_pages.py MANDIR

Compares the installed man pages with the headers and the tools.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Iterator

from manual import TOP


def found_in(pattern: str, *globs: str) -> set[str]:
    files = [path for glob in globs for path in TOP.glob(glob)]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    names = set(re.findall(pattern, text, re.M))
    if not names:
        sys.exit(f"nothing matches {pattern} in {globs}")
    return names


def text_of(page: Path) -> str:
    """That of the page itself, or of the one that it is an alias for, without fonts."""
    text = page.read_text(encoding="utf-8")
    if text.startswith(".so "):
        return text_of(page.parent.parent / text.split()[1])
    return re.sub(r"\\f(\(..|\[\w*\]|.)", "", text).replace("\\-", "-")


def tile_calls() -> set[str]:
    """The functions of the tiles' headers, outside the namespace of their internals."""
    headers = TOP.glob("include/communication/detail/tile/*.h")
    code = "".join(path.read_text(encoding="utf-8") for path in headers)
    code = re.sub(r"(?ms)^namespace ((?:\w+::)?tiling) \{.*?^\} // namespace \1$", "", code)
    return set(re.findall(r"^(?:\w[^(\n]* )?(\w+)\(", code, re.M))


def pages_in(folder: Path) -> dict[str, str]:
    return {page.stem: text_of(page) for page in folder.iterdir()}


def faults_of_section(
    pages: dict[str, str], public: set[str], headings: list[str]
) -> Iterator[str]:
    yield from (f"{name} has no page" for name in sorted(public - pages.keys()))
    for name, text in sorted(pages.items()):
        sections = dict(re.findall(r"^\.SH ([^\n]*)\n(.*?)(?=^\.SH|\Z)", text, re.M | re.S))
        yield from (f"{name} has no {each}" for each in headings if not sections.get(each))
        if name == "communication-abi":
            continue
        if name not in public:
            yield f"{name} has a page, and does not exist"
        if not re.search(rf"\b{re.escape(name)}[( ]", sections.get("SYNOPSIS", "")):
            yield f"{name} is not in its page's synopsis"


def faults_of_guide(page: Path, names: set[str]) -> Iterator[str]:
    words = set(re.findall(r"\w+", text_of(page)))
    yield from (f"{page.name} does not cover {name}" for name in sorted(names - words))


def faults_of_aliases(pages: dict[str, str], names: set[str], guide: Path) -> Iterator[str]:
    text = text_of(guide)
    for name in sorted(names):
        if pages.get(name) != text:
            yield f"{name} does not lead to {guide.name}"
        if not re.search(rf"\b{name}\(", text):
            yield f"{guide.name} does not show a call of {name}"


def broken_citations(root: Path) -> Iterator[str]:
    for page in sorted(root.glob("man?/*")):
        see_also = text_of(page).rpartition(".SH SEE ALSO")[2]
        for name, section in re.findall(r"(comm[\w+-]+)\((\d)\)", see_also):
            if not (root / f"man{section}/{name}.{section}").exists():
                yield f"{page.name} cites {name}({section}), which is not there"


def main(root: Path) -> None:
    macro = r"^#define (comm_\w+)\("
    calls = found_in(macro, "include/**/*.h")
    calls |= found_in(r"^COMM_API[^;]*?\b(communication_\w+)\(", "include/communication/abi.h")
    tools = found_in(r"\btools/(comm-[\w+]+)", "configure.ac", "tools/Makefile.inc")
    in_kernels = found_in(macro, "include/communication/device.h")
    listed = found_in(r"^ \*   (?:\w+\.h)? +(.*)", "include/communication/tile.h")
    of_tiles = set(re.findall(r"\w+_\w+", " ".join(listed)))

    on_tiles = tile_calls()
    functions = pages_in(root / "man3")
    with_synopses = {name: text for name, text in functions.items() if name not in on_tiles}

    common = ["NAME", "SYNOPSIS", "DESCRIPTION", "SEE ALSO"]
    faults = [
        *faults_of_section(pages_in(root / "man1"), tools, [*common, "OPTIONS", "EXIT STATUS"]),
        *faults_of_section(with_synopses, calls, [*common, "ERRORS"]),
        *faults_of_guide(root / "man7/communication-kernels.7", in_kernels),
        *faults_of_guide(root / "man7/communication-tiles.7", of_tiles),
        *faults_of_aliases(functions, on_tiles, root / "man7/communication-tiles.7"),
        *broken_citations(root),
    ]
    print(f"{len(calls)} calls, {len(on_tiles)} on tiles, and {len(tools)} tools")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
