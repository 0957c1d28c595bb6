"""Adafruit's converter drivers, read in a Pico's codes: 4095 is 3.3 V on all of them."""

from collections.abc import Callable
from typing import Any

from receptron_fw.layout import TOP_CODE
from receptron_fw.sensors.watch import Watch, watched

from ..plan.boards import FULL_SCALE_VOLTS
from . import descriptions
from .pins import BlinkaPins, library, refusing

_SPARE_NS = 50_000_000
_LAST_EXCHANGES = 8


class Converter:
    _chip: Any

    def __init__(self, package: str = "") -> None:
        self._package = package  # of Adafruit's driver
        self._inputs: dict[int | str, Any] = {}

    def open(self, channel: int | str) -> None:
        if channel not in self._inputs:
            with refusing(f"analog input {channel} cannot be opened", "fix `channels`"):
                self._inputs[channel] = self._open(channel)

    def code(self, channel: int | str) -> float:
        """Not yet rounded, so that an average keeps what a finer converter resolves."""
        volts = self._volts(self._inputs[channel])
        return min(max(volts / FULL_SCALE_VOLTS, 0.0), 1.0) * TOP_CODE

    def _open(self, channel: int | str) -> Any:
        return library(f"{self._package}.analog_in").AnalogIn(self._chip, channel)

    def _volts(self, source: Any) -> float:
        return float(source.voltage)


class _OnBus(Converter):
    """The firmware's `Watch` finds the faults that the driver would wait on, or read as volts."""

    def __init__(
        self, package: str, title: str, now_ns: Callable[[], int], patience_ns: int
    ) -> None:
        super().__init__(package)
        self._title, self._now_ns, self._patience_ns = title, now_ns, patience_ns
        self._deadline_ns: int | None = None
        self._late_looks = 0

    def _watched(self, bus: Any) -> Watch:
        self._watch = watched(bus, self._package, self._check_time)
        return self._watch

    def _check_time(self) -> None:
        # The chip is asked again after the deadline, so that a pause of ours is not blamed on it.
        self._late_looks += self._deadline_ns is not None and self._now_ns() > self._deadline_ns
        if self._late_looks > _LAST_EXCHANGES:
            raise OSError("it does not finish its conversion")

    def _volts(self, source: Any) -> float:
        self._deadline_ns, self._late_looks = self._now_ns() + self._patience_ns, 0
        try:
            volts = super()._volts(source)
            self._watch.require_answer()
        except OSError as error:
            if error.errno:
                raise
            raise OSError(f"the {self._title} {str(error).removeprefix('it ')}") from None
        return volts


class _Mcp3008(_OnBus):
    def __init__(
        self, facts: descriptions.Mcp3008, pins: BlinkaPins, now_ns: Callable[[], int]
    ) -> None:
        super().__init__("adafruit_mcp3xxx", "MCP3008", now_ns, _SPARE_NS)
        driver = library("adafruit_mcp3xxx.mcp3008").MCP3008
        with refusing("the MCP3008 cannot be opened", "turn SPI on (on a Pi, in raspi-config)"):
            bus = self._watched(pins.bus("SPI"))
            select = pins.chip_select(facts.chip_select) if facts.chip_select else None
            self._chip = driver(bus, select, facts.full_scale_volts, facts.clock_hz)


class _Ads1115(_OnBus):
    def __init__(
        self, facts: descriptions.Ads1115, pins: BlinkaPins, now_ns: Callable[[], int]
    ) -> None:
        patience_ns = 2 * 10**9 // facts.conversions_hz + _SPARE_NS
        super().__init__("adafruit_ads1x15", "ADS1115", now_ns, patience_ns)
        driver = library("adafruit_ads1x15.ads1115").ADS1115
        advice = "check its wires and `address`, and turn I2C on (on a Pi, in raspi-config)"
        with refusing("the ADS1115 cannot be opened", advice):
            bus = self._watched(pins.bus("I2C"))
            # Gain 1 is the finest that reaches 3.3 V.
            self._chip = driver(bus, 1, facts.conversions_hz, address=facts.address)


class _AnalogIo(Converter):
    def __init__(self, facts: descriptions.AnalogIo, pins: BlinkaPins) -> None:
        super().__init__()
        self._driver = library("analogio").AnalogIn
        self._facts, self._pins = facts, pins

    def _open(self, channel: int | str) -> Any:
        name = str(channel)
        # A chip's own ADC inputs are bare numbers in Blinka, which no other use can share.
        number = getattr(self._pins.blinka, name, None)
        is_number = isinstance(number, int)
        return self._driver(number if is_number else self._pins.find(name, "an analog input"))

    def _volts(self, source: Any) -> float:
        value, facts = int(source.value), self._facts
        if value > facts.full_scale_value:
            raise OSError(f"it read {value}, which is above the board file's full_scale_value")
        return value / facts.full_scale_value * facts.full_scale_volts


def open_converter(
    facts: descriptions.Converter, pins: BlinkaPins, now_ns: Callable[[], int]
) -> Converter:
    if isinstance(facts, descriptions.Mcp3008):
        return _Mcp3008(facts, pins, now_ns)
    if isinstance(facts, descriptions.Ads1115):
        return _Ads1115(facts, pins, now_ns)
    return _AnalogIo(facts, pins)
