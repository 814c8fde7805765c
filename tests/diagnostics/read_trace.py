"""Parses the trace of the workload `traced` strictly, and checks what it must hold.

Usage: read_trace.py PATH LOCALES
"""

import json
import sys
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

Event = dict[str, Any]

ODD_NAME = 'a"b\\c\n\u00e9\U0001f600' + 6 * "\ufffd" + ".c" + 2 * "\ufffd"
LONGEST_NAME = 4090 * "\t" + 5 * "\ufffd"
ATOMICS_EACH = 3 * 1200


def refuse(text: str) -> NoReturn:
    sys.exit(f"FAILED: {text}")


def require(condition: bool, text: str) -> None:
    if not condition:
        refuse(text)


def only(events: list[Event], phase: str, file: str) -> Event:
    found = [e for e in events if e["ph"] == phase and e["args"]["file"] == file]
    require(len(found) == 1, f"{len(found)} events of phase {phase} name {file!r}")
    return found[0]


def check_tracks(events: list[Event]) -> None:
    named = {e["tid"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["tid"]].append((event["ts"], event["dur"]))
    require(len(tracks) > 1 and set(tracks) == named, "the threads and their names differ")
    for track in tracks.values():
        for (start, length), (following, _) in pairwise(sorted(track)):
            require(0 <= start <= start + length <= following, "a thread's calls overlap")


def check_pending(events: list[Event]) -> None:
    call = only(events, "X", "pending.c")
    require(call["args"]["flags"] == "COMM_NONBLOCKING", "the flags are wrong")
    require(call["args"]["bytes"] == 2 << 20, "the size is wrong")
    if call["args"]["route"] == "network":
        begin = only(events, "b", "pending.c")
        ends = [e for e in events if e["ph"] == "e" and e["id2"] == begin["id2"]]
        require(len(ends) == 1, "the operation does not end once")
        require(begin["ts"] == call["ts"], "the operation does not start with its call")
        require(ends[0]["ts"] >= call["ts"] + call["dur"], "the operation ends within its call")


def check_locale(events: list[Event], locale: int, locales: int) -> None:
    names = [e["args"]["name"] for e in events if e["name"] == "process_name"]
    require(len(names) == 1 and names[0].startswith(f"locale {locale} "), f"it is named {names}")
    for file in ("first.c", "later.c", ODD_NAME, LONGEST_NAME, ""):
        peer = only(events, "X", file)["args"].get("dst_locale", locale)
        require(peer == (locale + 1) % locales, f"the peer is {peer}")
    atomics = sum(e["name"] == "comm_atomic" for e in events)
    require(atomics == ATOMICS_EACH, f"locale {locale} has {atomics} atomics")
    check_tracks(events)
    check_pending(events)


def main(path: Path, locales: int) -> None:
    text = path.read_bytes().decode("utf-8")
    events = json.loads(text, parse_float=Decimal, parse_constant=refuse)["traceEvents"]
    by_locale = [[e for e in events if e["pid"] == locale + 1] for locale in range(locales)]
    require(sum(map(len, by_locale)) == len(events), "an event belongs to no locale")
    for locale, own in enumerate(by_locale):
        check_locale(own, locale, locales)
    routes = {only(own, "X", "pending.c")["args"]["route"] for own in by_locale}
    require(locales == 1 or "network" in routes, "no copy was pending")
    turns = [only(own, "X", "turn.c")["ts"] for own in by_locale]
    require(turns == sorted(turns) and turns[-1] < 600e6, f"the locales took turns at {turns}")
    print(f"{len(events)} events are in order")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
