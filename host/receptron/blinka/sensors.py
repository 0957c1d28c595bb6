"""The firmware's `SensorPort` on a Linux board. Each reading has a thread, so no frame waits."""

import ctypes
import threading
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from receptron_fw.program import Refused
from receptron_fw.sensors.poller import Poller
from receptron_fw.sensors.sensor import Sensor

from ..image.drivers import missing
from .pacer import Clock
from .pins import BlinkaPins
from .wiring import Wiring

_MOST_ABANDONED = 4  # threads of one sensor that are stuck outside Python


class BlinkaPort:
    def __init__(self, pins: BlinkaPins, wiring: Wiring, clock: Clock) -> None:
        self._pins, self._wiring, self._clock = pins, wiring, clock
        self._threads: dict[str, list[threading.Thread]] = {}
        # No chip may be selected while another on its bus is read.
        self._selects = {pin: pins.chip_select(name) for pin, name in wiring.selects.items()}

    def start(self, poller: Poller) -> None:
        """The foreground calls it often enough."""

    def load(self, name: str) -> Any:
        return import_module(name)

    def wires(self, note: Any) -> list[Any]:
        if "spi" in note:
            return [self._pins.bus("SPI"), self._selects.get(note["cs"])]
        return [self._pins.bus("I2C")] if "i2c" in note else []

    def is_taken(self, note: Any) -> bool:
        return False

    def now_ms(self) -> int:
        return self._clock.now_ns() // 1_000_000

    def run(self, sensor: Sensor) -> None:
        def read() -> None:
            try:
                sensor.read()
            finally:
                sensor.limit_ms = 0

        name = sensor.note["name"]
        self._threads[name] = threads = [t for t in self._threads.get(name, ()) if t.is_alive()]
        if len(threads) <= _MOST_ABANDONED:
            threads.append(threading.Thread(target=read, name=name, daemon=True))
            threads[-1].start()

    def has_hung(self, sensor: Sensor) -> bool:
        if is_late := sensor.is_late():
            _break_off(self._threads[sensor.note["name"]])
        return is_late

    def close(self) -> None:
        """A reading that is under way ends by itself, and is not fed."""


def _break_off(threads: Sequence[threading.Thread]) -> None:
    """A driver that spins would take half of the interpreter's time from the frames."""
    for thread in (thread for thread in threads if thread.is_alive()):
        ident = ctypes.c_ulong(thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))


def require_driver(note: Any) -> None:
    """Without importing it, which could take long."""
    if not find_spec(package := note["modules"][0].partition(".")[0]):
        raise Refused(f"sensors.{note['name']}.driver: {missing(package)}")
