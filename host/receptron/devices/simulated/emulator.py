"""An emulated Pico: real MicroPython and the installed firmware on rp2040py's RP2040.

It runs only when told to, and its time is the chip's own, so every run is the same.
"""

import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...errors import DeviceError
from ...files import replace_file
from ...image.firmware import BESIDE
from ...image.uf2 import (
    BLOCK_BYTES,
    FLASH_ADDRESS,
    board_files,
    filesystem_image,
    own_files,
    read_file,
)
from ...plan.boards import Board, board
from ...resources import cache
from ...trace import Frames

try:
    from rp2040py.boards import BoardSpec
    from rp2040py.device.base_device import BaseDevice, ResetCause
    from rp2040py.execute_batch import execute_batch
    from rp2040py.gpio_pin import GPIOPinState
    from rp2040py.peripherals.adc import CS_AINSEL_MASK, CS_AINSEL_SHIFT, RPADC
    from rp2040py.utils.firmware_retrieve import SPECS, retrieve
except ModuleNotFoundError:
    raise DeviceError(
        "the emulator is an extra; install this package again as receptron[emulator]"
    ) from None

_PICO = board("pico")
_DISK = slice(
    _PICO.filesystem["address"] - FLASH_ADDRESS,
    _PICO.filesystem["address"] - FLASH_ADDRESS + BLOCK_BYTES * _PICO.filesystem["blocks"],
)
_USB_PACKET_US = 50  # full-speed USB carries at most 19 packets a millisecond
_WATCHDOG_CTRL = 0


def micropython_image() -> Path:
    """$PICO_IMAGE, else one that tools/build-pico-image has built, else the official one."""
    if named := os.environ.get("PICO_IMAGE"):
        if not Path(named).is_file():
            raise DeviceError(f"PICO_IMAGE names {named}, which is not a file")
        return Path(named)
    built = cache() / "pico-image" / "RPI_PICO.uf2"
    if built.is_file():
        return built
    try:
        official = retrieve(SPECS["micropython"], "1.25.0", "pico")
    except OSError:
        official = None
    if official is None:
        raise DeviceError(
            f"the emulator needs MicroPython for the Pico; get it from {_PICO.download}, "
            "or build it with tools/build-pico-image, and set PICO_IMAGE to the .uf2 file"
        )
    return official


class _RoundRobinADC(RPADC):
    """rp2040py 0.3.6 masks the next channel with the wrong constant, so 1 to 3 become 0."""

    @property
    def _active_channel(self) -> int:
        return self.cs >> CS_AINSEL_SHIFT & CS_AINSEL_MASK

    @_active_channel.setter
    def _active_channel(self, channel: int) -> None:
        self.cs = self.cs & ~(CS_AINSEL_MASK << CS_AINSEL_SHIFT) | channel << CS_AINSEL_SHIFT


class Emulator(ABC):
    """A `Port`, and the pins around it. The tests also have one for the Pico 2."""

    name = "the emulator"
    patience = 200.0  # how much slower than a chip it may be
    board: Board
    codes: list[int]
    """What each ADC channel reads."""
    connected: bool
    """Whether the chip has set up its USB port."""

    @property
    @abstractmethod
    def now_us(self) -> float: ...

    @property
    @abstractmethod
    def asleep(self) -> bool:
        """Whether the processor is waiting for an interrupt."""

    @abstractmethod
    def run(self, duration_ms: float) -> None: ...

    @abstractmethod
    def level(self, pin: int) -> int | None:
        """1 or 0 if the chip drives the pin, else None."""

    @abstractmethod
    def watch(self, pin: int) -> list[tuple[float, int | None]]:
        """A list that grows by (time in us, level) whenever the pin's level changes."""

    @abstractmethod
    def apply(self, pin: int, level: bool) -> None:
        """Drive the pin from outside."""

    @abstractmethod
    def release(self, pin: int) -> None:
        """Stop driving the pin from outside, which leaves it to its pull."""

    @abstractmethod
    def every(self, period_us: float, action: Callable[[], object]) -> Callable[[], None]:
        """Call `action` at each period of chip time. Returns what cancels it."""

    @abstractmethod
    def power_cycle(self) -> None: ...

    @abstractmethod
    def disk(self) -> bytes:
        """The part of the flash that holds the file system."""

    @abstractmethod
    def read(self, timeout_s: float) -> bytes: ...

    @abstractmethod
    def _send(self, data: bytes) -> None: ...

    def run_until(
        self, condition: Callable[[], object], most_ms: float, step_ms: float = 1
    ) -> bool:
        end_us = self.now_us + 1000 * most_ms
        while not condition() and self.now_us < end_us:
            self.run(step_ms)
        return bool(condition())

    def play(self, channels: Sequence[int], rows: Frames, rate_hz: float) -> Callable[[], None]:
        """Applies rows of codes to these ADC channels, over and over. Returns what cancels it."""
        numbers = itertools.cycle(range(len(rows)))

        def next_row() -> None:
            for channel, code in zip(channels, rows[next(numbers)].tolist(), strict=True):
                self.codes[channel] = code

        next_row()
        return self.every(1e6 / rate_hz, next_row)

    def boot(self) -> None:
        """Run until MicroPython has nothing left to do but wait."""
        naps = 0

        def rested() -> bool:
            nonlocal naps
            naps += self.connected and self.asleep
            return naps > 20

        self.run_until(rested, 1500, 0.1013)

    def file(self, path: str) -> bytes | None:
        return read_file(self.board, self.disk(), path)

    def write(self, data: bytes) -> None:
        if not self.run_until(lambda: self.connected, 2000, 5):
            raise DeviceError("the emulated Pico did not start; is PICO_IMAGE MicroPython?")
        self._send(data)

    def close(self) -> None:  # noqa: B027
        """It goes on as it is, as a board does when its port is closed."""


class EmulatedPico(Emulator):
    board = _PICO

    def __init__(
        self, files: dict[str, bytes] | None = None, image: Path | None = None, disk: bytes = b""
    ) -> None:
        """Its file system holds `files`, or is `disk`, or else is what the image has."""
        self._device = BaseDevice(board=BoardSpec(image=image or micropython_image()))
        self.mcu: Any = self._device.mcu
        self.mcu.adc.__class__ = _RoundRobinADC
        if files is not None or disk:
            self.mcu.flash[_DISK] = disk or filesystem_image(_PICO, files or {})
        self.codes = self.mcu.adc.channel_values
        self.connected = False
        self._received = bytearray()
        self._to_send = bytearray()
        self._waiting_endpoint: tuple[int, int] | None = None
        self._stop_on_data = False
        self._alarm = self.mcu.clock.create_alarm(self._pause)
        self._watchers: list[Callable[[], None]] = []
        self.mcu.watchdog.on_watchdog_trigger = lambda: self._reset(ResetCause.WATCHDOG)
        self._wire_usb()
        self.mcu.core.pc = FLASH_ADDRESS

    def _wire_usb(self) -> None:
        cdc, usb = self._device.cdc, self.mcu.usb_ctrl
        control_read, forget = usb.on_endpoint_read, usb.on_reset

        # rp2040py answers every read at once with an empty packet, which no real host does and
        # which keeps the chip too busy ever to sleep.
        def on_read(endpoint: int, size: int) -> None:
            if endpoint == 0:
                control_read(endpoint, size)
            else:
                self._waiting_endpoint = endpoint, size
                self._deliver()

        def on_reset() -> None:
            self.connected, self._waiting_endpoint = False, None
            self._to_send.clear()
            forget()

        def on_data(data: bytes | bytearray) -> None:
            self._received += data
            if self._stop_on_data and len(data) < 64:
                self._pause()

        usb.on_endpoint_read, usb.on_reset = on_read, on_reset
        cdc.on_serial_data = on_data
        cdc.on_device_connected = lambda: setattr(self, "connected", True)

    def _deliver(self) -> None:
        if self._waiting_endpoint and self._to_send:
            (endpoint, size), self._waiting_endpoint = self._waiting_endpoint, None
            self.mcu.usb_ctrl.endpoint_read_done(endpoint, self._to_send[:size], _USB_PACKET_US)
            del self._to_send[:size]

    def _pause(self) -> None:
        self._device.simulator.stopped = True

    @property
    def now_us(self) -> float:
        return float(self.mcu.clock.nanos) / 1000

    @property
    def asleep(self) -> bool:
        return bool(self.mcu.core.waiting)

    def run(self, duration_ms: float) -> None:
        simulator = self._device.simulator
        self._alarm.schedule(duration_ms * 1e6)
        simulator.stopped = False
        while not simulator.stopped:
            execute_batch(simulator, 1)
        self._alarm.cancel()

    def level(self, pin: int) -> int | None:
        return {GPIOPinState.LOW: 0, GPIOPinState.HIGH: 1}.get(self.mcu.gpio[pin].value)

    def watch(self, pin: int) -> list[tuple[float, int | None]]:
        changes: list[tuple[float, int | None]] = []
        start = self.level(pin)

        def note(*_: object) -> None:
            if self.level(pin) != (changes[-1][1] if changes else start):
                changes.append((self.now_us, self.level(pin)))

        self.mcu.gpio[pin].add_listener(note)
        self._watchers.append(note)
        return changes

    def apply(self, pin: int, level: bool) -> None:
        self.mcu.gpio[pin].set_input_value(level)

    def release(self, pin: int) -> None:
        self.mcu.gpio[pin].release_input()

    def every(self, period_us: float, action: Callable[[], object]) -> Callable[[], None]:
        due_ns = self.mcu.clock.nanos + 1000 * period_us

        def fire() -> None:
            nonlocal due_ns
            due_ns += 1000 * period_us
            alarm.schedule(due_ns - self.mcu.clock.nanos)
            action()

        alarm = self.mcu.clock.create_alarm(fire)
        alarm.schedule(1000 * period_us)
        return lambda: alarm.cancel()

    def power_cycle(self) -> None:
        self._reset(ResetCause.POWER_ON)

    def _reset(self, cause: ResetCause) -> None:
        self._device.hard_reset(cause=cause)
        self.mcu.watchdog.write_uint32(_WATCHDOG_CTRL, 0)  # rp2040py leaves it counting
        # A reset lets go of every pin, and rp2040py does not tell the pins' listeners.
        for note in self._watchers:
            note()

    def disk(self) -> bytes:
        return bytes(self.mcu.flash[_DISK])

    def _send(self, data: bytes) -> None:
        self._to_send += data
        self._deliver()

    def read(self, timeout_s: float) -> bytes:
        end_us = self.now_us + 1e6 * timeout_s
        self._stop_on_data = True
        while not self._received and self.now_us < end_us:
            self.run((end_us - self.now_us) / 1000 + 1e-6)
        self._stop_on_data = False
        data = bytes(self._received)
        self._received.clear()
        return data


class KeptPico(EmulatedPico):
    """With the firmware installed. Its stored config and the files beside it outlast each use."""

    def __init__(self, store: Path) -> None:
        self._store = store
        paths = store.parent.glob(f"{store.stem}.*")
        self._files = {BESIDE + path.name.partition(".")[2]: path.read_bytes() for path in paths}
        super().__init__(board_files(_PICO) | self._files)

    def close(self) -> None:
        files = own_files(_PICO, self.disk())
        for name in files | self._files:
            path = self._store.with_name(f"{self._store.stem}.{name.removeprefix(BESIDE)}")
            if name not in files:
                path.unlink(missing_ok=True)
            elif files[name] != self._files.get(name):
                replace_file(path, files[name])
