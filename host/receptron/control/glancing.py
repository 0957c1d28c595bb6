"""Keeps up with a board all day: its latest frame and new events, across pushes and restarts."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from receptron_fw.layout import STOPPED
from receptron_fw.store import PROGRAM

from ..compiler import WordMap
from ..devices.client import Device
from ..plan import Plan
from . import deploy, history
from .events import Decoder, Entry, Event, Meaning

_MOST_ENTRIES = 16


@dataclass(frozen=True)
class Glance:
    row: dict[str, int] | None
    """By column. None while no config runs."""
    events: list[Event]
    entry_count: int
    is_current: bool
    """Whether these events have all happened since the last glance."""


class Glancer:
    """It belongs to a board and not to a port, so it can go on after the board was unplugged."""

    def __init__(self, columns: Callable[[Plan], Sequence[str]], has_past: bool = False) -> None:
        """Unless it `has_past`, the events from before its first glance are left out."""
        self.program: WordMap | None = None
        self._columns_of, self._columns = columns, list[str]()
        self._watch = "0"
        self._words: list[int] | None = None
        self._row: dict[str, int] | None = None
        self._identity: list[int] | None = None
        self._decoder = Decoder(Meaning())
        self._next, self._count, self._skips_past = 0, 0, not has_past
        self._was_current = False

    def glance(self, device: Device, most_entries: int = _MOST_ENTRIES) -> Glance:
        request = "glance", self._watch, self._next, most_entries
        checksum, words, report = device.request(*request, timeout_s=2)
        start_unix_s = time.time() - report["now_us"] / 1e6 if report else 0
        if checksum != (self.program and self.program.checksum):
            self._take_up(device, checksum)
            words = None
        if words != self._words:
            self._words, self._row = words, None
            if words and self.program:
                trace = self.program.read(self._columns, np.array([words]))
                self._row = {name: int(column[0]) for name, column in trace.items()}
        events = []
        if report and report["identity"] != self._identity:
            events = self._begin_log(device, report) if most_entries or self._skips_past else []
            report = None
        self._skips_past = False
        self._count = report["count"] if report else self._count
        entries = [Entry(*fields) for fields in report["entries"]] if report else []
        events += [e for entry in entries for e in self._decoder.events(entry, start_unix_s)]
        self._next = entries[-1].number + 1 if entries else self._next
        was_current = self._was_current
        self._was_current = bool(report and self._next >= report["count"])
        return Glance(self._row, events, len(entries), was_current and self._was_current)

    def refresh(self) -> None:
        """Has the next glance read the config again, as is needed after a lesson."""
        self.program = None

    def _take_up(self, device: Device, checksum: int | None) -> None:
        self.program = None
        if checksum is not None:
            program = deploy.running(device)
            self._columns = list(self._columns_of(program.plan))
            self.program, self._watch = program, ",".join(map(str, program.watch(self._columns)))

    def _begin_log(self, device: Device, report: Any) -> list[Event]:
        """Returns what is left to tell of the log before it."""
        stored = device.stored()
        if not stored or stored.program.parts[PROGRAM][1] != report["identity"][0]:
            return []
        history.set_clock(device)
        events = []
        if self._identity and self._decoder.meaning.log["keep"] and report["first"]:
            events = history.kept_events(device, self._next, report["first"])
        elif (lost := self._count - self._next) > 0:
            cause = "a push or a reset cleared the log"
            events = [Event(None, 0, "skipped", "", str(lost), cause, {}, {})]
        # A kept log's numbers go on from its last run.
        last = Entry(report["first"] - 1, 0, STOPPED, 0, 0, 0, 0, [], "")
        if self._skips_past:
            last = Entry(*device.request("log", report["count"] - 1)["entries"][0])
        self._decoder = Decoder(Meaning.of(stored.program), last)
        self._identity, self._next = report["identity"], last.number + 1
        return events
