# An event log's entries and totals as lists, which the link and the log's file both carry.
import struct

from .events import ENTRY, ENTRY_BYTES
from .layout import STOPPED, Changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .events import Log


def entries(log: "Log", first: int, most: int) -> "Iterator[list[Any]]":
    # From this number on, as far as the ring still has them.
    size = ENTRY_BYTES + 4 * log.code_words
    first = max(first, log.first, log.count - len(log.ring) // size)
    if first < log.count <= first + most:
        log.skipped = -1  # once it has been read, the last one stays as it is
    for number in range(first, min(log.count, first + most)):
        at = number * size % len(log.ring)
        entry = [number] + list(
            struct.unpack_from(ENTRY + "%dH" % (2 * log.code_words), log.ring, at)
        )
        is_last_stop = entry[2] == STOPPED and number >= log.count - 2
        yield entry[:7] + [entry[7:], log.reason if is_last_stop else ""]


def totals(log: "Log") -> "list[list[int]]":
    # For each output: how often it has switched on, and for how many ms in all.
    now_us = log.control.hardware.uptime_us()
    return [
        [log.queue[Changes.COUNTS + n], (on_us + now_us * (log.on >> n & 1)) // 1000]
        for n, on_us in enumerate(log.on_us)
    ]


def report(log: "Log", first: int, most: int) -> "Any":
    if "log" in log.control.services:
        log.tick()
    found = list(entries(log, first, most))
    if found and found[-1][0] == log.count - 1:
        log.burst = 0  # with a reader keeping up, they are not too fast
    result: Any = {
        "identity": log.identity,
        "first": log.first,
        "count": log.count,
        "entries": found,
    }
    result["now_us"] = log.control.hardware.uptime_us()
    return result
