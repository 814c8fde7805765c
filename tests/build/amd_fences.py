"""usage: amd_fences.py LLVM-BIN-DIRECTORY CODE-OBJECT

Checks in gfx90a code that a signal follows a write-back of the cache, and that an invalidation
follows the wait for it. Line tables tell these instructions from the queue's, which are alike.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    # The functions that it was inlined through, outermost first.
    chain: tuple[str, ...]


class Program:
    def __init__(self, tools: Path, code: str) -> None:
        listing = subprocess.check_output(
            [tools / "llvm-objdump", "--disassemble", "--mcpu=gfx90a", code], text=True
        )
        lines = re.findall(r"^\t(.*?)\s*// ([0-9A-F]+):", listing, re.MULTILINE)
        chains = subprocess.check_output(
            [tools / "llvm-symbolizer", "--functions=short", "--inlines", f"--obj={code}"],
            input="".join(f"0x{address}\n" for _, address in lines),
            text=True,
        ).split("\n\n")
        self.code = [
            Instruction(
                int(address, 16),
                text,
                tuple(name.split("<")[0] for name in reversed(chain.splitlines()[::2])),
            )
            for (text, address), chain in zip(lines, chains)
        ]
        self.index = {one.address: i for i, one in enumerate(self.code)}

    def find(self, opcode: str, *within: str) -> list[Instruction]:
        return [
            one
            for one in self.code
            if re.match(opcode, one.text) and all(name in one.chain for name in within)
        ]

    def successors(self, one: Instruction) -> list[Instruction]:
        if re.match("s_setpc|s_endpgm", one.text):
            return []
        following = self.code[self.index[one.address] + 1]
        branch = re.fullmatch(r"s_(c?)branch\w* (\d+)", one.text)
        if not branch:
            return [following]
        words = (int(branch[2]) ^ 0x8000) - 0x8000
        target = self.code[self.index[following.address + 4 * words]]
        return [following, target] if branch[1] else [target]

    def after(self, first: Instruction) -> set[Instruction]:
        """All that can run later in the same call."""
        seen: set[Instruction] = set()
        pending = [first]
        while pending:
            fresh = set(self.successors(pending.pop())) - seen
            seen |= fresh
            pending += fresh
        return seen

    def precedes(self, first: Instruction, second: Instruction) -> bool:
        return second in self.after(first) and first not in self.after(second)


def require_fences(
    accesses: list[Instruction],
    fences: list[Instruction],
    is_placed: Callable[[Instruction, Instruction], bool],
    complaint: str,
) -> bool:
    """A fence counts if one of the functions that lead to the access makes it."""
    if not accesses:
        sys.exit(f"cannot find the accesses to check; were functions renamed? ({complaint})")
    bare = [
        access
        for access in accesses
        if not any(
            fence.chain[:-1] == access.chain[: len(fence.chain) - 1] and is_placed(fence, access)
            for fence in fences
        )
    ]
    for access in bare:
        print(f"{complaint}: {access.text} at {access.address:#x}, in {' > '.join(access.chain)}")
    return not bare


def signal_follows_write_back(program: Program) -> bool:
    data = program.find("(flat|global)_store|s_swappc", "copy_with_signal", "move_directly")
    if not data:
        sys.exit("cannot find where the data is stored; were functions renamed?")

    def is_placed(fence: Instruction, signal: Instruction) -> bool:
        later = program.after(fence)
        return (
            "vmcnt(0)" in program.successors(fence)[0].text
            and program.precedes(fence, signal)
            and later.isdisjoint(data)
        )

    return require_fences(
        program.find("(flat|global)_(store|atomic)", "send_signal", "update_word"),
        program.find("buffer_wbl2"),
        is_placed,
        "no write-back between the data and the signal",
    )


def invalidation_follows_wait(program: Program) -> bool:
    def is_placed(fence: Instruction, look: Instruction) -> bool:
        also_first_level = program.successors(fence)[0].text.startswith("buffer_wbinvl1")
        return also_first_level and program.precedes(look, fence)

    return require_fences(
        program.find("(flat|global)_load", "watch", "update_word"),
        program.find("buffer_invl2"),
        is_placed,
        "no invalidation after the wait",
    )


def main() -> int:
    program = Program(Path(sys.argv[1]), sys.argv[2])
    return 0 if all([signal_follows_write_back(program), invalidation_follows_wait(program)]) else 1


if __name__ == "__main__":
    sys.exit(main())
