"""Fetches the whole of a board's event log: what it keeps in flash, and what is only in memory."""

import json
import time
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from receptron_fw.layout import COUNTER_MASK
from receptron_fw.store import PROGRAM

from ..devices.client import Device
from ..errors import DeviceError
from .events import Decoder, Entry, Event, Meaning

_FORMAT = 1
_DISORDER_US = 1_000_000  # a setting's entry is timed before it takes effect


@dataclass(frozen=True)
class History:
    events: list[Event]
    totals: dict[str, tuple[int, float]]
    """By output: how often it has switched on, and its time on in seconds."""
    is_exact: bool
    """False if changes have come too fast to time each, so that the totals are estimates."""
    problem: str
    """Why the log is not being saved."""


@dataclass
class _Run:
    """Entries that are timed by one clock."""

    entries: list[tuple[Meaning, Entry]] = field(default_factory=list)
    start_unix_s: float | None = None


def set_clock(device: Device) -> None:
    """Tells a kept log the time, so that it can still be told after a power cut."""
    device.request("log", COUNTER_MASK, round(1000 * time.time()))


def fetch(device: Device) -> History:
    device.require_layout()
    report, entries = _in_memory(device)
    runs, state = _kept(device)
    totals = state.get("totals", {})
    if report:
        meaning = _meaning(device, report)
        if not meaning.log["keep"]:
            runs.append(_Run())
        for entry in entries:
            if not meaning.log["keep"] or entry.number >= state.get("count", 0):
                _append(runs, meaning, entry)
        runs[-1].start_unix_s, state = report["start_unix_s"], report
        names = (output["name"] for output in meaning.log["outputs"])
        totals = dict(zip(names, report["totals"], strict=True))
    elif not state:
        problem = device.status()["problem"] or "its config has entries = 0, or leaves no memory"
        raise DeviceError(f"{device.name} has no log: {problem}")
    seconds = {name: (count, on_ms / 1000) for name, (count, on_ms) in totals.items()}
    return History(list(_events(runs)), seconds, state["is_exact"], state.get("problem", ""))


def kept_events(device: Device, first: int, end: int) -> list[Event]:
    """Of the entries in the flash that have these numbers."""
    return list(_events(_kept(device)[0], range(first, end)))


def _kept(device: Device) -> tuple[list[_Run], dict[str, Any]]:
    """With the state at the last save."""
    runs, state, meaning = [_Run()], dict[str, Any](), Meaning()
    for kind, value in _kept_lines(device):
        if kind == "program":
            meaning = Meaning()
        elif kind == "input":
            meaning.inputs[value["name"]] = value
        elif kind == "log":
            meaning.log = value
        elif kind == "entry":
            _append(runs, meaning, Entry(*value))
        elif kind == "clock":
            runs[-1].start_unix_s = value[1] / 1000 - value[0] / 1e6
        elif kind == "state":
            state = value
            if state["format"] > _FORMAT:
                raise DeviceError(f"a later release wrote {device.name}'s log; upgrade receptron")
    return runs, state


def _in_memory(device: Device) -> tuple[Any, list[Entry]]:
    report = device.request("log", 0, round(1000 * time.time()))
    if not report:
        return None, []
    report["start_unix_s"] = time.time() - report["now_us"] / 1e6
    entries, more = [], report
    while more and more["identity"] == report["identity"] and more["entries"]:
        entries += [Entry(*fields) for fields in more["entries"]]
        is_whole = entries[-1].number + 1 >= report["count"]
        more = None if is_whole else device.request("log", entries[-1].number + 1)
    return report, entries


def _meaning(device: Device, report: Any) -> Meaning:
    stored = device.stored()
    if not stored or stored.program.parts[PROGRAM][1] != report["identity"][0]:
        raise DeviceError(f"the config on {device.name} has just changed; try again")
    return Meaning.of(stored.program)


def _kept_lines(device: Device) -> Iterator[Any]:
    def read(name: str) -> bytes:
        data = b""
        while part := device.request("kept", name, len(data)):
            data += b64decode(part)
        return data

    old, new = read("log-old"), read("log")
    start = b64decode(device.request("kept", "log-old", 0))
    if not old.startswith(start):  # a save has just begun a new file
        old, new = read("log-old"), read("log")
    try:
        yield from map(json.loads, (old + new).splitlines())
    except ValueError:
        raise DeviceError(f"the log in {device.name}'s flash is damaged") from None


def _append(runs: list[_Run], meaning: Meaning, entry: Entry) -> None:
    earlier_us = runs[-1].entries[-1][1].uptime_us if runs[-1].entries else 0
    if entry.has_new_clock or entry.uptime_us < earlier_us - _DISORDER_US:
        runs.append(_Run())
    runs[-1].entries.append((meaning, entry))


def _events(runs: list[_Run], numbers: range = range(COUNTER_MASK)) -> Iterator[Event]:
    decoder = Decoder(Meaning())
    for run in runs:
        for decoder.meaning, entry in run.entries:
            events = decoder.events(entry, run.start_unix_s)
            yield from events if entry.number in numbers else ()
