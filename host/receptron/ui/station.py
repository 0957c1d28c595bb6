"""The thread that has the board. It watches, and does the page's jobs between two looks."""

import logging
import queue
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from receptron_fw.layout import MISSING

from ..compiler import WordMap
from ..control.events import Event
from ..control.glancing import Glancer
from ..devices.client import Device
from ..devices.link import Refusal, Silence
from ..devices.serial_port import Busy, attached_boards
from ..devices.shared import SharedBoard
from ..devices.simulated.signals import Signals
from ..devices.simulated.virtual import LiveVirtualBoard
from ..errors import DeviceError, UserError
from ..explain.explanation import reasons
from ..explain.moment import Moment, board_columns, from_trace, with_unchecked_inputs
from ..observe.scope import burst
from ..plan import Plan
from ..stages.spectra.analysis import feature_columns
from ..trace import Frames

TRACE_S = 30
LEAST_WAVE_HZ = 1000

_LOOK_S = 0.04
_RETRY_S = 0.5
_FRESH_S = 1
_MOST_EVENTS = 200
_WAVE_GAP_S, _WAVE_MS, _MOST_WAVE_FRAMES = 0.5, 64, 1024
_UNPLUGGED = "The board is unplugged. The page carries on when it is back."
_SILENT = "The board does not answer. If it is new or was stopped, see the Start tab."

State = Literal["none", "away", "stopped", "busy", "live"]


@dataclass(frozen=True)
class View:
    state: State
    words: str = ""
    """Why it is not live."""
    moment: Moment | None = None
    reasons: Mapping[str, list[str]] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    good_until_s: float = float("inf")


class Station:
    def __init__(self) -> None:
        self.name = ""
        """The port, "virtual", or nothing."""
        self.program: WordMap | None = None
        """The last that was seen to run."""
        self.signals: Signals | None = None
        self.trace: deque[tuple[float, Mapping[str, int]]] = deque(maxlen=int(TRACE_S / _LOOK_S))
        self.events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self.wave: Frames | None = None
        self.wave_wanted_s = self._wave_s = 0.0
        self._view = View("none")
        self._board: SharedBoard | None = None
        self.board_id, self._glancer = "", Glancer(lambda _: [], has_past=True)
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def view(self) -> View:
        view = self._view
        return view if time.monotonic() < view.good_until_s else View("away", _SILENT)

    @property
    def title(self) -> str:
        return "the virtual board" if self.name == "virtual" else self.name

    def close(self) -> None:
        self._is_closing = True
        self._thread.join(5)

    # Jobs. `title` is shown meanwhile, in place of values that would be stale.

    def choose(self, name: str) -> Future[None]:
        def switch() -> None:
            self._drop()
            self.name, self.program, self.signals, self.board_id = name, None, None, ""
            if name == "virtual":
                self._board = SharedBoard(name, port := LiveVirtualBoard())
                self.signals = Signals(port.hardware)

        return self._submit("Connecting", switch)

    def ask(self, title: str, job: Callable[[Device], Any]) -> Future[Any]:
        def with_device() -> Any:
            if not self._board:
                raise DeviceError(
                    _UNPLUGGED if self.name else "Choose a board on the Start tab first"
                )
            with self._board.turn(wait_s=2) as device:
                return job(device)

        return self._submit(title, with_device)

    def lend_port(self, title: str, job: Callable[[str], Any]) -> Future[Any]:
        """For a job that opens the port itself."""

        def with_name() -> Any:
            self._drop()
            return job(self.name)

        return self._submit(title, with_name)

    def _submit(self, title: str, job: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            if title:
                self._view = View("busy", title)
                self._glancer.refresh()  # a lesson changes no checksum
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self._jobs.put(run)
        return future

    def _run(self) -> None:
        while not self._is_closing:
            with suppress(queue.Empty):
                self._jobs.get(timeout=_RETRY_S if self._view.state == "away" else _LOOK_S)()
            try:
                if self.name:
                    self._look()
            except Busy:
                self._glancer.refresh()
                if time.monotonic() > self._view.good_until_s or self._view.state != "live":
                    self._view = View("busy", "Another program is using the board")
            except Refusal as error:  # usually, its config changed between two requests
                self._view = View("busy", str(error))
                self._glancer.refresh()
            except UserError as error:
                is_gone = re.search("there is no port|has gone", str(error))
                words = (
                    _SILENT if isinstance(error, Silence) else _UNPLUGGED if is_gone else str(error)
                )
                self._view = View("away", words)
                self._drop()
            except Exception as error:  # old values must not stay, and the next look may work
                logging.getLogger(__name__).exception("the board could not be shown")
                self._view = View("away", repr(error))
                self._glancer.refresh()

    def _drop(self) -> None:
        if self._board and self.name != "virtual":
            self._board.close()
            self._board = None
        self._glancer.refresh()

    def _connect(self) -> SharedBoard:
        """A board that is plugged in again may be on another port."""
        others = [name for name in attached_boards() if name != self.name and self.board_id]
        problems = []
        for name in [self.name, *others]:
            board = SharedBoard(name)
            try:
                with board.turn() as device:
                    device.require_layout()
                    board_id = device.request("id")
                if name == self.name or board_id == self.board_id:
                    self.name = name
                    return board
            except UserError as error:
                problems.append(error)
            board.close()
        raise problems[0]

    def _look(self) -> None:
        self._board = self._board or self._connect()
        with self._board.turn() as device:
            if (
                self._view.state in ("away", "busy")
                and (own := device.request("id")) != self.board_id
            ):
                self.board_id, self._glancer = own, Glancer(lambda _: [], has_past=True)
                self.events.clear()
            glance = self._glancer.glance(device)
            self.events.extend(glance.events)
            program = self._glancer.program
            if not program:
                if self._view.state != "stopped":
                    status = device.status()
                    has_config = status["problem_code"] != "no-config"
                    self._view = View("stopped", status["problem"] * has_config)
                return
            if program is not self.program:
                self._take_up(program)
            elif glance.row is not None:
                self._peek(device, program.plan)

    def _take_up(self, program: WordMap) -> None:
        plan = program.plan
        if not self.program or self.program.checksum != program.checksum:
            self.trace.clear()
            self.wave = None
        self._watched = with_unchecked_inputs(program)
        self._counters = [n for n, entry in plan.config.inputs.items() if entry.kind == "counter"]
        self._columns = [*board_columns(plan), *feature_columns(plan)]
        self._columns += [f"{name}.count" for name in self._counters]
        self.program, self._view = program, replace(self._view, moment=None)

    def _peek(self, device: Device, plan: Plan) -> None:
        moment = from_trace(plan, "", device.peek(self._watched, self._columns))
        now_s, last, values = time.monotonic(), self._view.moment, moment.values
        has_faults = any(values[name] == MISSING for name in plan.config.inputs)
        if plan.sensors and has_faults:
            moment = replace(moment, sensor_problems=device.status().get("sensors", {}))
        if last and _is_in_lesson(last) != _is_in_lesson(moment):
            self._glancer.refresh()
        why = self._view.reasons if moment == last else reasons(moment)
        counts = {name: values[f"{name}.count"] for name in self._counters}
        self._view = View("live", "", moment, why, counts, now_s + _FRESH_S * device.patience)
        self.trace.append((now_s, {name: values[name] for name in plan.config.inputs}))
        if has_wave(plan) and self._wave_s + _WAVE_GAP_S < now_s < self.wave_wanted_s + _FRESH_S:
            count = min(_MOST_WAVE_FRAMES, plan.timing.frames(_WAVE_MS))
            self._wave_s = now_s
            self.wave = np.concatenate([*burst(device, self._watched, count)])


def _is_in_lesson(moment: Moment) -> bool:
    return not all(timers.active for timers in moment.timers.values())


def has_wave(plan: Plan) -> bool:
    has_pin = any(input_.kind == "analog" for input_ in plan.frame_inputs)
    return has_pin and plan.timing.rate_hz >= LEAST_WAVE_HZ
