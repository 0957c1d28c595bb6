"""The virtual board: the firmware's own source under CPython, behind the real protocol.

Its time passes only while someone waits for it, so it is instant and repeatable.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from receptron_fw.engine import Engine, Sampling
from receptron_fw.launcher import check_pins
from receptron_fw.layout import PULL_UP, TOP_CODE, Header
from receptron_fw.pace import load_of
from receptron_fw.server import Server

from ...plan.boards import board
from .hardware import SoftHardware

_IDLE_NS = 1_000_000
_MOST_CATCHING_UP_S = 0.02
_STEP_NS = 5_000_000


class _NoSensors:
    """The virtual board has no buses, so its sensors' inputs are fed like any others."""

    def tick(self) -> int:
        return 1000

    def facts(self) -> dict[str, Any]:
        return {}

    def stop(self) -> None:
        pass


class VirtualHardware(SoftHardware):
    def __init__(self, store: Path | None = None, board_name: str = "pico") -> None:
        super().__init__("virtual", store)
        self._board = board(board_name).for_firmware()
        self.codes: dict[int, int] = defaultdict(int)
        """What each ADC channel reads."""
        self.levels: dict[int, int] = {}
        """What is applied to each digital pin; left alone, a pin follows its pull."""
        self.edges: dict[int, int] = defaultdict(int)
        """The rising edges that each pulse pin has had since the last frame."""
        self.pins: dict[int, int] = {}
        """The level of each pin that the firmware drives."""
        self.led = False
        self.before_frame: Callable[[], None] = lambda: None
        self._uptime_ns = self._reported_ms = 0

    def advance(self, frames: int = 1) -> None:
        for _ in range(frames):
            if not self.engine:
                self._uptime_ns += _IDLE_NS
                continue
            self.before_frame()
            sampling = self.engine.sampling
            self._uptime_ns += sampling.frame_ns
            slots = [self.codes[channel] for channel in sampling.channels]
            slots += [
                TOP_CODE * self.levels.get(pin, pull == PULL_UP) for pin, pull in sampling.digital
            ]
            self.decide(slots + [self.edges.pop(pin, 0) for pin, _ in sampling.pulse])

    def drive(self, pin: int, level: int) -> None:
        self.pins[pin] = level

    def check(self, engine: Engine) -> None:
        check_pins(engine, self._board)

    def check_speed(self, engine: Engine) -> int:
        """A PC's speed says nothing about a board's, so it goes by the compiler's estimate."""
        self.check_estimate(engine.sampling)
        return 0

    def check_estimate(self, sampling: Sampling) -> None:
        load_of(sampling, sampling.header[Header.CLOCK_MHZ]).require(sampling.frame_ns)

    def start_sensors(self, engine: Engine) -> _NoSensors:
        return _NoSensors()

    def pressed(self, pin: int) -> bool:
        return not self.levels.get(pin, 1)

    def light(self, on: bool) -> None:
        self.led = on

    def elapsed_ms(self) -> int:
        last_ms, self._reported_ms = self._reported_ms, self._uptime_ns // 1_000_000
        return self._reported_ms - last_ms

    def uptime_us(self) -> int:
        return self._uptime_ns // 1000

    def idle(self) -> None:
        self.advance()


class VirtualBoard:
    """A `Port`. It starts as a board does when it is plugged in."""

    name = "the virtual board"
    patience = 1.0

    def __init__(self, store: Path | None = None) -> None:
        self.hardware = VirtualHardware(store)
        self.server = Server(self.hardware)
        self.server.control.start()

    def run(self, frames: int) -> None:
        """Let time pass, with the firmware's foreground running too."""
        for _ in range(frames):
            self.hardware.advance()
            self.server.poll()

    def write(self, data: bytes) -> None:
        self.hardware.from_host += data
        while self.hardware.from_host:
            self.server.poll()

    def read(self, timeout_s: float) -> bytes:
        for _ in range(min(1000, round(1000 * timeout_s))):
            if self.hardware.to_host:
                break
            self.run(1)
        data = bytes(self.hardware.to_host)
        self.hardware.to_host.clear()
        return data

    def close(self) -> None:
        self.server.control.stop("closed")


class LiveVirtualBoard(VirtualBoard):
    """Its time follows the PC's, as far as the PC can keep up. It takes up others' pushes."""

    def __init__(self, store: Path | None = None) -> None:
        super().__init__(store)
        self._store, self._caught_up_s = store, time.monotonic()
        self._files = self._file_times()

    def _file_times(self) -> list[int]:
        paths = [self._store, self._store.with_suffix(".settings")] if self._store else []
        return [path.stat().st_mtime_ns if path.exists() else 0 for path in paths]

    def catch_up(self) -> None:
        hardware, now_s = self.hardware, time.monotonic()
        frame_s = (hardware.engine.sampling.frame_ns if hardware.engine else _IDLE_NS) / 1e9
        frames = int((now_s - self._caught_up_s) / frame_s)
        self._caught_up_s += frames * frame_s
        step = max(1, int(_STEP_NS / 1e9 / frame_s))
        for done in range(0, frames, step):
            hardware.advance(min(step, frames - done))
            self.server.poll()
            if time.monotonic() > now_s + _MOST_CATCHING_UP_S:
                break

    def write(self, data: bytes) -> None:
        if self._files != self._file_times():
            self.server.control.start()
        self.catch_up()
        super().write(data)
        self._files = self._file_times()
