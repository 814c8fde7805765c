"""usage: check_text.py TOOLS

Compares the manual's text with the source, and with what the programs in the folder TOOLS print.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from manual import LINK, TOP, Block, anchors, documents, read


def code_in(*folders: str) -> str:
    files = [path for folder in folders for path in sorted((TOP / folder).rglob("*"))]
    sources = [path for path in files if path.suffix in (".c", ".h", ".hpp")]
    return "".join(path.read_text(encoding="utf-8") for path in sources)


def rows_under(label: str, blocks: list[Block]) -> list[list[str]]:
    """Those of all tables whose first column has that label."""
    tables = [block.rows for block in blocks if block.rows]
    return [row for header, *body in tables if header[0] == label for row in body]


def output_of(*command: str | Path) -> str:
    environment = {name: value for name, value in os.environ.items() if "COMM_" not in name}
    environment["COMM_GPU_RUNTIME"] = "none"
    return subprocess.check_output(command, encoding="utf-8", env=environment, timeout=120)


def differences(what: str, in_manual: set[str], in_code: set[str]) -> Iterator[str]:
    yield from (f"{what}: the manual lacks {each}" for each in sorted(in_code - in_manual))
    yield from (f"{what}: the code lacks {each}" for each in sorted(in_manual - in_code))
    if not in_code:
        yield f"{what}: none was found"


def broken_links() -> Iterator[str]:
    from_readme = set()
    for page in documents():
        for block in read(page):
            for _, target in LINK.findall(block.text if block.fence is None else ""):
                if "://" in target:
                    continue
                file, _, anchor = target.partition("#")
                path = (page.parent / file).resolve() if file else page
                if not path.exists() or (anchor and anchor not in anchors(read(path))):
                    yield f"{page}:{block.line}: {target} leads nowhere"
                if page.name == "README.md":
                    from_readme.add(path)
    for page in set(TOP.glob("docs/*.md")) - from_readme:
        yield f"the README does not lead to {page}"


def unknown_names() -> Iterator[str]:
    name = re.compile(r"(?<![\w/#])(?:comm|communication|COMM)_\w+")
    known = set(name.findall(code_in("include", "src")))
    for page in documents():
        for each in sorted(set(name.findall(page.read_text(encoding="utf-8"))) - known):
            yield f"{page}: there is no {each}"


def unknown_messages() -> Iterator[str]:
    code = code_in("src", "include/communication/detail/tile")
    code = re.sub(r"/\*.*?\*/", "", code, flags=re.S)
    literals = "\n".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', re.sub(r'"\s*(PRI\w+\s*)?"', "", code)))
    rows = rows_under("message", read(TOP / "docs/troubleshooting.md"))
    if not rows:
        yield "docs/troubleshooting.md has no messages"
    for row in rows:
        for message in re.findall(r"`([^`]+)`", row[0]) or [row[0]]:
            if not re.search(r"%[\w.*#]*".join(map(re.escape, message.split("..."))), literals):
                yield f"docs/troubleshooting.md: the library never says: {message}"


def wrong_settings(tools: Path) -> Iterator[str]:
    printed = re.findall(r"^  (COMM_\w+).*default: (.*)\)$", output_of(tools / "comm-info"), re.M)
    rows = rows_under("variable", read(TOP / "docs/settings.md"))
    in_manual = {f"{row[0]} = {row[1]}".replace("`", "") for row in rows}
    yield from differences("settings", in_manual, {" = ".join(each) for each in printed})


def wrong_options(tools: Path) -> Iterator[str]:
    option = re.compile(r"(?:-\w, )?--[\w=-]+")
    sections = (TOP / "docs/tools.md").read_text(encoding="utf-8").split("```sh synopsis\n")
    for tool in ("comm-info", "comm-bench"):
        text = next(section for section in sections if section.startswith(tool))
        listed = re.findall(r"^\| (-.*?) \|", text.replace("`", ""), re.M)
        offered = re.findall(rf"^ +({option.pattern})", output_of(tools / tool, "--help"), re.M)
        yield from differences(f"options of {tool}", set(listed), set(offered))


def main(tools: Path) -> None:
    faults = [*broken_links(), *unknown_names(), *unknown_messages()]
    faults += [*wrong_settings(tools), *wrong_options(tools)]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
