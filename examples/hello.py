"""Python binds <communication/abi.h> with ctypes, and makes a job of its own processes.

    python3 hello.py [LOCALES]
"""

import ctypes
import multiprocessing
import sys
from ctypes import c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from multiprocessing.synchronize import Barrier
from typing import Any, MutableSequence

HOST = 0
TEAM_ALL = 0
Exchange = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)
library = ctypes.CDLL("libcommunication.so.0")


def call(name: str, result: Any, *arguments: object) -> Any:
    """Calls communication_NAME, which prints the reason for any failure."""
    function = getattr(library, f"communication_{name}")
    function.restype = result
    value = function(*arguments, c_char_p(b"hello.py"), c_int32(0))
    if value is None or value < 0:
        sys.exit(1)
    return value


def locale(here: int, size: int, cards: MutableSequence[bytes], barrier: Barrier) -> None:
    def all_gather(mine: int, everyones: int, bytes_each: int, _context: int) -> int:
        cards[here] = ctypes.string_at(mine, bytes_each)
        barrier.wait()
        ctypes.memmove(everyones, b"".join(cards[:]), size * bytes_each)
        barrier.wait()
        return 0

    call("init_with", c_int64, c_int32(here), c_int32(size), Exchange(all_gather), None)
    inbox = c_void_p(call("alloc", c_void_p, c_size_t(1), c_size_t(4), c_int32(HOST)))
    library.communication_on.restype = c_void_p
    theirs = c_void_p(library.communication_on(inbox, c_int32((here + 1) % size)))
    mine = c_int32(here)
    call("copy", c_int64, theirs, ctypes.byref(mine), c_size_t(1), c_size_t(4), c_uint32(0))
    call("barrier", c_int64, c_int32(TEAM_ALL))
    heard = ctypes.cast(inbox, ctypes.POINTER(c_int32))[0]
    sys.stdout.write(f"locale {here} of {size} heard from locale {heard}\n")
    call("finalize", c_int64)


def main() -> int:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    with multiprocessing.Manager() as manager:
        shared = (size, manager.list([b""] * size), multiprocessing.Barrier(size, timeout=60))
        locales = [multiprocessing.Process(target=locale, args=(i, *shared)) for i in range(size)]
        for process in locales:
            process.start()
        for process in locales:
            process.join()
    return int(any(process.exitcode != 0 for process in locales))


if __name__ == "__main__":
    sys.exit(main())
