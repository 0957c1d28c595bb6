# Keeps an event log in flash, as lines of JSON that docs/protocol.md describes. Each save appends
# to the file, which littlefs does whole or not at all.
import json

from .engine import load_30
from .layout import COUNTER_MASK, Changes, Word
from .log_reading import entries, totals
from .program import Refused
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .events import Log

LEAST_GAP_MS = const(250)  # between two saves
SAVES_IN_HAND = const(100)  # it earns one each minute, and keeps this many
EARNING_MS = const(60_000)
TOTALS_MS = const(600_000)  # while an output is on, its time is saved this often
FILE_BYTES = const(24 * 1024)  # of entries; it then becomes the old file
_PULSE_MS = const(2000)  # that a save waits for a pulse to end
_MOST_TOTALS = const(16)
_TAIL_BYTES = const(2048)


class LogFile:
    def __init__(self, log: "Log") -> None:
        self._log, self._workshop = log, log.control.hardware.workshop()
        self._names = log.control.stored().first_note("outputs")
        self._credit_ms, self._unsaved_ms = SAVES_IN_HAND * EARNING_MS, 0
        self._clock_us = load_30(log.control.hardware.clock_us, 0)
        self._clock: list[int] = []  # an uptime in us and the Unix time in ms, until they are saved
        self._has_clock, self._due_ms = False, 0
        self.problem = ""
        # The last line says where it left off.
        self._state = self._last_state("log") or self._last_state("log-old") or {}
        self._saved = log.first = log.count = self._state.get("count", 0)
        log.is_exact = self._state.get("is_exact", True)
        for number, name in enumerate(self._names):
            count, on_ms = self._state.get("totals", {}).get(name, (0, 0))
            log.queue[Changes.COUNTS + number], log.on_us[number] = count, 1000 * on_ms

    def _last_state(self, name: str) -> "Any":
        size = self._workshop.saved_bytes(name)
        try:
            tail = self._workshop.read_saved(name, max(0, size - _TAIL_BYTES))
            kind, state = json.loads(tail.split(b"\n")[-2])
            return state if kind == "state" else None
        except (ValueError, IndexError, TypeError):
            return None

    def set_clock(self, unix_ms: int) -> None:
        # So that the times of this run are still known after a power cut.
        if not self._has_clock:
            self._clock, self._has_clock = [self._log.control.hardware.uptime_us(), unix_ms], True

    def tick(self) -> None:
        log = self._log
        passed_ms = (
            load_30(log.control.hardware.clock_us, 0) - self._clock_us & COUNTER_MASK
        ) // 1000
        self._clock_us = self._clock_us + 1000 * passed_ms & COUNTER_MASK
        self._credit_ms = min(self._credit_ms + passed_ms, SAVES_IN_HAND * EARNING_MS)
        self._unsaved_ms = min(self._unsaved_ms + passed_ms, TOTALS_MS)
        is_due = (
            log.count > self._saved or self._clock or (log.on and self._unsaved_ms == TOTALS_MS)
        )
        self._due_ms = min(self._due_ms + passed_ms, _PULSE_MS) if is_due else 0
        # A save would stretch the very pulse that calls for it.
        is_pulsing = log.words[Word.PULSING] and self._due_ms < _PULSE_MS
        if is_due and self._unsaved_ms >= LEAST_GAP_MS and not is_pulsing:
            self.save(False)

    def save(self, is_pushing: bool) -> None:
        if not is_pushing:
            if self._credit_ms < EARNING_MS or self._log.control.is_short_of_stack:
                return
            self._credit_ms -= EARNING_MS
        self._unsaved_ms = 0
        workshop, log = self._workshop, self._log
        try:
            state: Any = {"format": 1, "count": log.count, "checksum": log.identity[0]}
            state["is_exact"], state["full_at"] = log.is_exact, self._state.get("full_at", 0)
            size = workshop.saved_bytes("log")
            if size > state["full_at"] and not is_pushing:
                workshop.rename_saved("log", "log-old")
                size = 0
            workshop.append_saved("log", self._lines(state, size))
            self._state, self._saved, self._clock, self.problem = state, log.count, [], ""
        except (OSError, MemoryError, Refused):
            self.problem = "it could not be saved; the flash may be full"
        log.control.hardware.close_store()

    def _lines(self, state: "Any", size: int) -> "Iterator[bytes]":
        log = self._log
        if not size or state["checksum"] != self._state.get("checksum"):
            # What the entries mean, which must outlast the config.
            file, notes_bytes = log.control.stored(), 0
            yield _line("program", log.identity[0])
            for kind in ("input", "log"):
                for note in file.notes(kind):
                    notes_bytes += len(line := _line(kind, note))
                    yield line
            state["full_at"] = state["full_at"] if size else FILE_BYTES + notes_bytes
        for entry in entries(log, self._saved, log.count):
            yield _line("entry", entry)
        if self._clock:
            yield _line("clock", self._clock)
        state["totals"] = dict(zip(self._names, totals(log)))
        for name, total in self._state.get("totals", {}).items():  # of earlier configs' outputs
            if name not in state["totals"] and len(state["totals"]) < _MOST_TOTALS:
                state["totals"][name] = total
        yield _line("state", state)


def _line(kind: str, value: "Any") -> bytes:
    return json.dumps([kind, value], separators=(",", ":")).encode() + b"\n"
