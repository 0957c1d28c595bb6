"""Turns the entries of a board's event log into events: what changed, when, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self, get_args

from receptron_fw import layout
from receptron_fw.layout import MISSING, NEW_CLOCK, SECOND_HALF
from receptron_fw.store import File

from ..plan.scale import Scale

Kind = Literal["output", "fault", "setting", "start", "stop", "skipped"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_STARTS = {
    layout.POWER_UP: "the board was powered up or reset",
    layout.WATCHDOG: "the watchdog restarted the board",
    layout.RESTART: "it was restarted",
    layout.PUSH: "it was pushed",
}
_SAFE_KINDS = layout.STARTED, layout.CHANGED_IN_LESSON
_NO_READING = "it is missing, stale or stuck"
_STOPS = {"not started": "", "stopped": "by Ctrl-C, or by a program"}


class Entry(NamedTuple):
    """As docs/protocol.md describes it."""

    number: int
    uptime_us: int
    kind: int
    on: int
    want: int
    faults: int
    detail: int
    codes: list[int]
    text: str

    @property
    def has_new_clock(self) -> bool:
        return self.kind == layout.STARTED and bool(self.detail & NEW_CLOCK)


@dataclass(frozen=True)
class Event:
    time: datetime | None
    """In the PC's time zone, if a PC saw the board between that start and the next."""
    uptime_s: float
    kind: Kind
    name: str
    state: str
    cause: str
    values: Mapping[str, float | None]
    """Of the inputs and settings. None is a fault."""
    units: Mapping[str, str]

    @property
    def value_words(self) -> dict[str, str]:
        return {
            name: "FAULT" if value is None else f"{value:.10g} {self.units[name]}".strip()
            for name, value in self.values.items()
        }


@dataclass
class Meaning:
    """The notes of a program that say what its entries mean. A kept log has its own copy."""

    log: Any = None
    inputs: dict[str, Any] = field(default_factory=dict)
    _scales: dict[str, Scale] = field(default_factory=dict)

    @classmethod
    def of(cls, program: File) -> Self:
        return cls(program.first_note("log"), {n["name"]: n for n in program.notes("input")})

    def reading(self, name: str, entry: Entry) -> float | None:
        """Even one outside its valid range."""
        note = self.inputs[name]
        if name not in self._scales:
            codes, values = zip(*note["points"], strict=True)
            self._scales[name] = Scale(codes, values)
        code = entry.codes[note["slot"]]
        return self._scales[name].digits(code) if code < MISSING else None

    def value(self, name: str, entry: Entry) -> float | None:
        lowest, highest = self.inputs[name]["valid"]
        is_valid = lowest <= entry.codes[self.inputs[name]["slot"]] <= highest
        return self.reading(name, entry) if is_valid else None


class Decoder:
    """Give it entries in order. An entry holds a whole state, and its events are the changes."""

    def __init__(self, meaning: Meaning, last: Entry | None = None) -> None:
        self.meaning, self.last = meaning, last

    def events(self, entry: Entry, start_unix_s: float | None) -> list[Event]:
        """`start_unix_s` is when the board's clock was at 0."""
        meaning, uptime_s, time = self.meaning, entry.uptime_us / 1e6, None
        if start_unix_s is not None:
            time = datetime.fromtimestamp(start_unix_s + uptime_s).astimezone()
        has_frame = entry.kind not in (layout.STARTED, layout.STOPPED)
        names = meaning.log["inputs"] * has_frame + meaning.log["settings"]
        values = {name: meaning.value(name, entry) for name in names}
        units = {name: meaning.inputs[name]["unit"] for name in names}
        changes, self.last = list(self._changes(entry)), entry
        return [Event(time, uptime_s, *change, values, units) for change in changes]

    def _changes(self, entry: Entry) -> Iterator[tuple[Kind, str, str, str]]:
        log, last = self.meaning.log, self.last
        missing = entry.number - (last.number + 1 if last else 0)
        if missing > 0:
            yield "skipped", "", str(missing), "older entries were overwritten"
        if entry.kind == layout.STARTED:
            yield "start", "", "", _STARTS[entry.detail & ~NEW_CLOCK]
            last = last if entry.detail == layout.RESTART and not missing else None
        elif entry.kind == layout.STOPPED:
            yield "stop", "", "", _STOPS.get(entry.text, entry.text)
        elif entry.kind == layout.SETTING:
            for name in log["settings"]:
                if self.meaning.inputs[name]["slot"] == entry.detail:
                    yield "setting", name, self._in_words(name, entry), ""
        elif entry.detail:
            names = _marked([output["name"] for output in log["outputs"]], entry.on)
            left = f"the latest was at this time, and left {', '.join(names) or 'nothing'} on"
            yield "skipped", "", str(entry.detail), f"changes came too fast to keep each; {left}"
        on, faults = (last.on, last.faults) if last else (0, 0)
        faults *= entry.kind != layout.STARTED
        for name in _marked(log["inputs"], entry.faults & ~faults):
            reading = self._in_words(name, entry)
            yield "fault", name, "began", f"it read {reading}" if reading else _NO_READING
        for name in _marked(log["inputs"], faults & ~entry.faults):
            yield "fault", name, "ended", ""
        for number, output in enumerate(log["outputs"]):
            if (entry.on ^ on) >> number & 1:
                state = "on" if entry.on >> number & 1 else "off"
                is_known = last or missing <= 0
                cause = self._cause(entry, number) if is_known else "it changed earlier"
                yield "output", output["name"], state, cause

    def _in_words(self, name: str, entry: Entry) -> str:
        reading = self.meaning.reading(name, entry)
        unit = self.meaning.inputs[name]["unit"]
        return "" if reading is None else f"{reading:.10g} {unit}".strip()

    def _cause(self, entry: Entry, number: int) -> str:
        output = self.meaning.log["outputs"][number]
        is_on, holds = entry.on >> number & 1, entry.want >> number & 1
        if entry.kind in (layout.STARTED, layout.STOPPED):
            return "that is its safe state"
        if entry.kind == layout.CHANGED_IN_LESSON:
            return "held safe by a lesson"
        if entry.want >> SECOND_HALF + number & 1:
            faulty = _marked(self.meaning.log["inputs"], entry.faults)
            faulty = [name for name in faulty if name in output["uses"]]
            return f"held safe by {', '.join(faulty) or 'a missing value'}"
        if is_on:
            return output["when"] if holds else "its latch or a timer"
        last = self.last
        if last and (last.kind in _SAFE_KINDS or last.want >> SECOND_HALF + number & 1):
            return "it is no longer held safe"
        has, causes = output["has"], []
        if "latch" in has and not (holds and "max_on_ms" in has):
            causes.append("its latch was reset")
        elif "pulse_ms" in has:
            causes.append("its pulse ended")
        elif not holds:
            causes.append(f"`{output['when']}` is false")
        # An entry does not say which timer acted.
        if "max_on_ms" in has and (holds or len(has) > 1):
            causes.append("its max_on_ms ran out")
        return ", or ".join(causes) or "its timers"


def _marked(names: Sequence[str], bits: int) -> list[str]:
    return [name for number, name in enumerate(names) if bits >> number & 1]
