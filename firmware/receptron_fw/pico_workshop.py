# The Workshop of a Pico: what only trying, saving and starting a config need.
import os

import machine
from machine import Pin, mem32

from . import adc_guard
from .layout import Sampler, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, BinaryIO

    from .engine import Engine, Sampling
    from .hardware import Service
    from .pico import Pico

_BESIDE = "/receptron."


class PicoWorkshop:
    def __init__(self, pico: "Pico", store_path: str, draft_path: str) -> None:
        self._pico, self._store_path, self._draft_path = pico, store_path, draft_path

    def check(self, engine: "Engine") -> None:
        from .launcher import check_pins

        check_pins(engine, self._pico.board())

    def check_speed(self, engine: "Engine") -> int:
        from .stopwatch import Stopwatch

        load = Stopwatch(engine, self).worst(machine.freq() // 1_000_000)
        load.require(engine.sampling.frame_ns)
        return load.frame_ns(engine.sampling.frame_ns)

    def check_estimate(self, sampling: "Sampling") -> None:
        from .pace import load_of

        load_of(sampling, machine.freq() // 1_000_000).require(sampling.frame_ns)

    def get_ready(self, engine: "Engine") -> None:
        try:
            from . import capture_setup

            capture_setup.load_steps(engine.sampling)
        except MemoryError:
            pass  # there is more once the old config has stopped

    def hold_safe(self, engine: "Engine") -> None:
        for pin, level in engine.safe_levels.items():
            Pin(pin, Pin.OUT, value=level)

    def start(self, engine: "Engine", attended: bool) -> None:
        from . import capture_setup

        self._pico.buttons = {}
        if engine.buttons:
            # On a W this starts the radio, which would stall the first lesson.
            self._pico.light(False)
        self._pico.attended, board = attended, self._pico.board()
        self._pico.capture = capture_setup.prepare(engine, board)
        adc_guard.ADC.taken = True
        capture_setup.start(self._pico.capture, engine, board, not attended)

    def time_ns(self, function: "Callable[[Any], object]", argument: object) -> int:
        from .native import time_us

        return 1000 * time_us(function, argument, self._pico.clock_us)

    def open_draft(self) -> "BinaryIO":
        self.drop_draft()  # one that a power cut left would take up room until this one is whole
        return open(self._draft_path, "wb")

    def keep_draft(self, name: str = "") -> None:
        self._pico.close_store()
        os.rename(self._draft_path, _BESIDE + name if name else self._store_path)

    def drop_draft(self) -> None:
        self._pico.close_store()
        try:
            os.remove(self._draft_path)
        except OSError:
            pass

    def read_saved(self, name: str, offset: int = 0, size: int = -1) -> bytes:
        try:
            with open(_BESIDE + name, "rb") as file:
                file.seek(offset)
                return file.read(size)
        except OSError:
            return b""

    def save(self, name: str, data: bytes) -> None:
        self._pausing(self._write, name, "wb", (data,))

    def append_saved(self, name: str, pieces: "Iterable[bytes]") -> None:
        self._pausing(self._write, name, "ab", pieces)

    def rename_saved(self, name: str, new_name: str) -> None:
        self._pausing(os.rename, _BESIDE + name, _BESIDE + new_name)

    def _write(self, name: str, mode: str, pieces: "Iterable[bytes]") -> None:
        # littlefs keeps the old content until the file is closed.
        with open(_BESIDE + name, mode) as file:
            for piece in pieces:
                file.write(piece)

    def _pausing(self, action: "Callable[..., None]", *arguments: "Any") -> None:
        # Decisions wait while the flash is written, which would upset a frequency.
        capture = self._pico.capture
        saves = capture.state[Sampler.WORDS] + 4 * Word.SAVES if capture else 0
        try:
            if saves:
                mem32[saves] += 1
            action(*arguments)
        finally:
            if saves:
                mem32[saves] += 1

    def saved_bytes(self, name: str) -> int:
        try:
            return os.stat(_BESIDE + name)[6]
        except OSError:
            return 0

    def unique_id(self) -> bytes:
        return bytes(machine.unique_id())

    def drop_drivers(self, kept: str) -> None:
        for name in os.listdir("/"):
            if ("/" + name).startswith(_BESIDE + "drivers-") and "/" + name != _BESIDE + kept:
                os.remove("/" + name)

    def start_sensors(self, engine: "Engine") -> "Service":
        from .sensors.pico_port import PicoPort
        from .sensors.poller import Poller

        return Poller(self._pico, engine, PicoPort(engine, _BESIDE + engine.sensors[0]["file"]))

    def sampler(self) -> "tuple[int, int]":
        capture = self._pico.capture
        return (capture.address, capture.state[Sampler.RING_SCANS]) if capture else (0, 0)
