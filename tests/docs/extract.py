"""usage: extract.py FOLDER

Writes all C and C++ code of the manual as files, with #line directives that lead back to it.

  PAGE-lineN.c, .hip   a block that has a main; C++ is taken as HIP, and the page's C++ fragments,
                       which must be declarations, follow it
  PAGE-lineN.expected  the `text` block after it: what it prints, a line for each locale
  fragments.c          every other C block as the body of a function, after fragments.h
  synopses.c           for each prototype, a function that passes its parameters on to the call
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from manual import PROTOTYPE, Block, documents, read


def located(page: Path, block: Block) -> str:
    return f'#line {block.line + 1} "{page}"\n{block.text}\n'


def callers(page: Path, synopsis: Block) -> str:
    code = "".join(re.findall(r"^typedef .*\n", synopsis.text, re.M))
    for result, name, parameters in PROTOTYPE.findall(synopsis.text):
        names = [] if parameters == "void" else re.findall(r"(\w+)(?:\[\])?(?:,|$)", parameters)
        call = f"{name}({', '.join(names)})"
        code += (
            f'#line {synopsis.line} "{page}"\n'
            f"void call_{name}({' '.join(parameters.split())}) {{ "
            f"_Static_assert(__builtin_types_compatible_p(__typeof__({call}), {result}), "
            f'"{name} has another result"); (void){call}; }}\n'
        )
    return code


def write_programs(page: Path, code: list[Block], folder: Path) -> None:
    programs = [block for block in code if block.fence in ("c", "c++") and " main(" in block.text]
    declarations = [block for block in code if block.fence == "c++" and block not in programs]
    if declarations and not any(program.fence == "c++" for program in programs):
        sys.exit(f"{page}:{declarations[0].line}: no program on this page to compile this with")
    for program in programs:
        later = code[code.index(program) + 1 :]
        output = next((each for each in later if each.fence == "text" or each in programs), None)
        if output is None or output.fence != "text":
            sys.exit(f"{page}:{program.line}: no `text` block shows what this program prints")
        name = f"{page.stem}-line{program.line}"
        source = located(page, program)
        if program.fence == "c++":
            source += "".join(located(page, block) for block in declarations)
            # The emulator links both sides of every call, even one that only the host makes.
            source += "#include <communication/device.h>\n"
        suffix = "c" if program.fence == "c" else "hip"
        (folder / f"{name}.{suffix}").write_text(source, encoding="utf-8")
        (folder / f"{name}.expected").write_text(output.text + "\n", encoding="utf-8")


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    fragments = '#include "fragments.h"\n'
    synopses = "#include <communication.h>\ntypedef long T;\ntypedef short I;\n"
    for page in documents():
        code = [block for block in read(page) if block.fence is not None]
        write_programs(page, code, folder)
        for block in code:
            if block.fence == "c synopsis":
                synopses += callers(page, block)
            elif block.fence == "c" and " main(" not in block.text:
                fragments += f"void {page.stem}_{block.line}(void) {{\n{located(page, block)}}}\n"
    (folder / "fragments.c").write_text(fragments, encoding="utf-8")
    (folder / "synopses.c").write_text(synopses, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
