# CircuitPython's busio and digitalio, as far as drivers use them, over MicroPython's `machine`.
import time

import machine
from machine import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _part(data: "Any", start: int, end: "int | None") -> "Any":
    return data if not start and (end is None or end == len(data)) else memoryview(data)[start:end]


class Bus:
    is_locked = False

    def try_lock(self) -> bool:
        was_locked, self.is_locked = self.is_locked, True
        return not was_locked

    def unlock(self) -> None:
        self.is_locked = False


class I2C(Bus):
    def __init__(self, number: int, sda: int, scl: int, frequency_hz: int) -> None:
        self._wiring = number, sda, scl, frequency_hz

    def restart(self) -> None:
        # A chip that was cut off in the middle of a byte holds SDA low until it has had its clocks.
        number, sda, scl, frequency_hz = self._wiring
        data, clock = Pin(sda, Pin.IN, Pin.PULL_UP), Pin(scl, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
        for level in (0, 1) * 9:
            if level or not data.value():
                clock.value(level)
                time.sleep_us(5)
        self._bus = machine.I2C(number, sda=data, scl=clock, freq=frequency_hz)

    def scan(self) -> "Any":
        return self._bus.scan()

    def writeto(self, address: int, data: "Any", start: int = 0, end: "int | None" = None) -> None:
        data = _part(data, start, end)
        if self._bus.writeto(address, data) < len(data):
            raise OSError("it did not take all that it was sent")

    def readfrom_into(
        self, address: int, got: "Any", start: int = 0, end: "int | None" = None
    ) -> None:
        self._bus.readfrom_into(address, _part(got, start, end))

    def writeto_then_readfrom(
        self,
        address: int,
        sent: "Any",
        got: "Any",
        out_start: int = 0,
        out_end: "int | None" = None,
        in_start: int = 0,
        in_end: "int | None" = None,
    ) -> None:
        self._bus.writeto(address, _part(sent, out_start, out_end), False)
        self._bus.readfrom_into(address, _part(got, in_start, in_end))


class SPI(Bus):
    def __init__(self, number: int, sck: int, mosi: int, miso: int) -> None:
        pulled_up = Pin(miso, Pin.IN, Pin.PULL_UP)  # which is how a missing chip is noticed
        self._bus = machine.SPI(number, sck=Pin(sck), mosi=Pin(mosi), miso=pulled_up)
        self._settings = 0, 0, 0, 0
        self.frequency = 0

    def restart(self) -> None:
        pass

    def configure(
        self, baudrate: int = 100_000, polarity: int = 0, phase: int = 0, bits: int = 8
    ) -> None:
        if self._settings != (baudrate, polarity, phase, bits):
            self._settings, self.frequency = (baudrate, polarity, phase, bits), baudrate
            self._bus.init(baudrate=baudrate, polarity=polarity, phase=phase, bits=bits)

    def write(self, data: "Any", start: int = 0, end: "int | None" = None) -> None:
        self._bus.write(_part(data, start, end))

    def readinto(
        self, got: "Any", start: int = 0, end: "int | None" = None, write_value: int = 0
    ) -> None:
        self._bus.readinto(_part(got, start, end), write_value)

    def write_readinto(
        self,
        sent: "Any",
        got: "Any",
        out_start: int = 0,
        out_end: "int | None" = None,
        in_start: int = 0,
        in_end: "int | None" = None,
    ) -> None:
        self._bus.write_readinto(_part(sent, out_start, out_end), _part(got, in_start, in_end))


class Direction:
    INPUT, OUTPUT = range(2)


class DigitalInOut:
    # A chip select. It is always an output.
    direction = Direction.OUTPUT

    def __init__(self, number: int) -> None:
        self._pin = Pin(number, Pin.OUT, value=1)

    def switch_to_output(self, value: bool = False, drive_mode: object = None) -> None:
        self._pin.value(value)

    @property
    def value(self) -> bool:
        return bool(self._pin.value())

    @value.setter
    def value(self, level: bool) -> None:
        self._pin.value(level)
