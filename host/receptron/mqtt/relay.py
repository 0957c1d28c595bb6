"""Relays one board to the broker, for as long as it answers."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..compiler import WordMap
from ..control.events import Event
from ..control.glancing import Glance, Glancer
from ..devices.client import Device
from ..devices.link import Refusal
from ..devices.serial_port import Busy
from ..devices.shared import SharedBoard
from . import entities
from .allowance import Allowance
from .broker import Broker
from .commands import Commands
from .session import Session

GLANCE_GAP_S = 0.03  # in which other commands can take the port

_STATE_GAP_S = 0.1
_ENTRIES_PER_S, _ENTRIES_BURST = 20, 100
_STALE_S = 5  # without a glance; a push takes less


@dataclass(frozen=True)
class Options:
    broker: Broker
    allows_control: bool = False
    interval_s: float = 1
    """The least time between two values of an input."""
    discovery_prefix: str = "homeassistant"


class Relay:
    def __init__(
        self, board_id: str, glancer: Glancer, options: Options, say: Callable[[str], None]
    ) -> None:
        self._id, self._glancer, self._options, self._say = board_id, glancer, options, say
        self._commands, self._allowance = Commands(), Allowance(_ENTRIES_PER_S, _ENTRIES_BURST)
        on_command = self._commands.put if options.allows_control else None
        self._session = Session(options.broker, board_id, options.discovery_prefix, on_command, say)
        self._program: WordMap | None = None
        self._states: dict[str, entities.Entity] = {}
        self._discovery: dict[str, str] = {}
        self._seen_s = time.monotonic()

    def run(self, board: SharedBoard, stop: threading.Event) -> None:
        try:
            while not stop.wait(GLANCE_GAP_S):
                self._step(board)
        finally:
            self._session.close()

    def _step(self, board: SharedBoard) -> None:
        session = self._session
        is_ready = session.is_ready()
        try:
            with board.turn() as device:
                # While the broker is away, events wait on the board.
                most = self._allowance.left() * (is_ready and session.has_room_for_events)
                glance = self._glancer.glance(device, most)
                self._seen_s = time.monotonic()
                self._allowance.spend(glance.entry_count)
                if self._program is not (program := self._glancer.program):
                    self._take_up(program)
                if is_ready:
                    self._publish(glance)
                self._obey(device)  # last, so that no command reaches another config
        except (Busy, Refusal):
            if time.monotonic() - self._seen_s > _STALE_S:
                self._report(self._commands.refuse("the board is busy"))
                if is_ready:
                    session.show_available(False)

    def _obey(self, device: Device) -> None:
        if self._program:
            self._report(self._commands.carry_out(device, self._program))
        else:
            self._report(self._commands.refuse("no config is running"))

    def _report(self, refusals: Iterable[tuple[str, str]]) -> None:
        for path, problem in refusals:
            self._say(f"{self._session.base}: {path!r} was refused: {problem}")
            fields = {"name": path, "state": "", "cause": problem, "values": {}}
            self._session.announce(_message("refused", datetime.now().astimezone(), **fields))

    def _take_up(self, program: WordMap | None) -> None:
        self._program = program
        self._report(self._commands.refuse("the board's config has just changed"))
        if program:  # or else its entities stay, as unavailable
            plan, options = program.plan, self._options
            found = list(entities.entities(plan, options.allows_control))
            self._states = {f"{self._session.base}/{e.path}": e for e in found if e.state}
            prefix = options.discovery_prefix
            self._discovery = dict(entities.discovery(plan, e, self._id, prefix) for e in found)

    def _publish(self, glance: Glance) -> None:
        session = self._session
        if self._program:
            session.keep_only({*self._discovery, *self._states})
            for topic, payload in self._discovery.items():
                session.show(topic, payload)
        for event in glance.events:
            session.announce(_event_message(event))
            # So that a pulse between two glances shows too.
            topic = f"{session.base}/output/{event.name}"
            if event.kind == "output" and glance.is_current and topic in self._states:
                session.show(topic, event.state.upper())
        for topic, entity in self._states.items():
            if glance.row and entity.state:
                gap_s = self._options.interval_s if entity.is_measurement else _STATE_GAP_S
                session.show(topic, entity.state(glance.row), gap_s)
        session.show_available(bool(glance.row))


def _message(kind: str, time_: datetime | None, **fields: Any) -> dict[str, Any]:
    return {"event_type": kind, "time": time_ and time_.isoformat("T", "milliseconds"), **fields}


def _event_message(event: Event) -> dict[str, Any]:
    fields = {"name": event.name, "state": event.state, "cause": event.cause}
    return _message(event.kind, event.time, **fields, values=event.values)
