# The SensorPort of a Pico. A driver runs in the foreground, and a timer watches over it: while the
# foreground is held up it reads the other sensors, and it breaks off a driver that hangs.
import gc
import io
import os
import time

import machine
import micropython

from ..viper import const
from . import pico_buses
from .pico_drivers import Drivers
from .sensor import HUNG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..engine import Engine
    from .poller import Poller
    from .sensor import Sensor

_MOST_STACK_BYTES = const(4600)  # of 7,936, that may be in use when a driver is called


class Time:
    # CircuitPython's module. These are not methods, since `from time import` takes none.
    def __init__(self, port: "PicoPort") -> None:
        def sleep(seconds: float) -> None:
            if port.running and port.running.is_late(1000 * seconds):
                raise OSError(HUNG)
            time.sleep_ms(int(1000 * seconds + 0.999))  # MicroPython's own rounds down

        self.sleep = sleep
        self.monotonic = lambda: self._total_ms() / 1000
        self.monotonic_ns = lambda: self._total_ms() * 1_000_000
        self._clock = time.ticks_ms(), 0

    def _total_ms(self) -> int:
        (last, total_ms), ticks = self._clock, time.ticks_ms()
        self._clock = ticks, total_ms + max(0, time.ticks_diff(ticks, last))
        return int(self._clock[1])

    def __getattr__(self, name: str) -> "Any":
        return getattr(time, name)


class PicoPort:
    def __init__(self, engine: "Engine", path: str) -> None:
        self._is_closed = False
        self.running: Sensor | None = None
        self._broken_off: Sensor | None = None
        self.now_ms = time.ticks_ms
        stand_ins = {"time": Time(self), "busio": pico_buses, "digitalio": pico_buses}
        self._drivers = Drivers(path, stand_ins)
        self.load = self._drivers.load
        self._buses: dict[tuple[str, int], Any] = {}
        # No chip may be selected while another on its bus is read.
        self._selects = {
            n["cs"]: pico_buses.DigitalInOut(n["cs"]) for n in engine.sensors if "cs" in n
        }

    def start(self, poller: "Poller") -> None:
        self._poller = poller
        # A collection makes a fast sensor miss a reading, and drivers leave much garbage.
        self._threshold_bytes = gc.threshold()
        gc.threshold(max(-1, 4 * self._threshold_bytes))
        every_ms = (
            min(sensor.note["most_frames"] for sensor in poller.sensors) * poller.frame_us // 1000
        )
        self._timer = machine.Timer(period=min(max(every_ms, 2), 20), callback=self._watch_over)

    def _bus(self, note: "Any") -> "Any":
        for name, kind in (("i2c", pico_buses.I2C), ("spi", pico_buses.SPI)):
            if name in note:
                if (key := (name, note[name][0])) not in self._buses:
                    self._buses[key] = kind(*note[name])
                return self._buses[key]
        return None

    def wires(self, note: "Any") -> "list[Any]":
        bus = self._bus(note)
        if not bus:
            return []
        bus.is_locked = True  # against the timer
        try:
            bus.restart()
        finally:
            bus.unlock()
        return [bus, self._selects[note["cs"]]] if "cs" in note else [bus]

    def is_taken(self, note: "Any") -> bool:
        bus = self._bus(note)
        return bool(bus and bus.is_locked)

    def run(self, sensor: "Sensor") -> None:
        outer = self.running
        try:
            try:
                self.running = sensor
                sensor.read()
            finally:
                self.running, sensor.limit_ms = outer, 0
                for _ in range(1):  # an interruption that is on its way arrives at the next jump
                    pass
        except KeyboardInterrupt:
            if self._broken_off is not sensor:
                raise
        if self._broken_off is sensor:
            self._broken_off = None
            sensor.fail(HUNG)
        if sensor.driver is None and "cs" in sensor.note:
            self._selects[sensor.note["cs"]].value = True

    def has_hung(self, sensor: "Sensor") -> bool:
        return False

    def _read_the_others(self) -> bool:
        # Returns whether the user pressed Ctrl-C meanwhile, which a callback cannot raise.
        poller, were_masked = self._poller, machine.disable_irq()
        machine.enable_irq(were_masked)
        has_ticked, poller.has_ticked = poller.has_ticked, False
        if not (has_ticked or were_masked or micropython.stack_use() > _MOST_STACK_BYTES):
            try:
                poller.read_due(True)
            except MemoryError:
                pass
            except KeyboardInterrupt:
                return True
        return False

    @micropython.native
    def _watch_over(self, timer: object) -> None:
        # Native code takes no KeyboardInterrupt, so the one that this asks for reaches the driver.
        if self._is_closed:
            return
        is_interrupted = self._read_the_others()
        if not is_interrupted and self.running and self.running.is_late():
            is_interrupted, self._broken_off = True, self.running
        if is_interrupted:
            previous = os.dupterm(io.BytesIO(b"\3"))
            os.dupterm_notify(None)
            os.dupterm(previous)

    def close(self) -> None:
        self._is_closed = True
        self._timer.deinit()
        gc.threshold(self._threshold_bytes)
        self._drivers.close()
