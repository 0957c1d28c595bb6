"""Adafruit's converter drivers, read in a Pico's codes: 4095 is 3.3 V on all of them."""

from collections.abc import Callable
from typing import Any

from receptron_fw.layout import TOP_CODE
from receptron_fw.program import Refused

from ..plan.boards import FULL_SCALE_VOLTS
from . import descriptions
from .pins import BlinkaPins, library, refusing

_NULL_BIT = 0x04  # an MCP3008 sends a zero just before its ten bits
_ADS_CONFIG = 1
_ADS_IDLE = 0x8000
_ADS_SINGLE_ENDED = 0x4000  # clear after a reset
_ADS_SPARE_NS = 50_000_000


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


class _Mcp3008(Converter):
    def __init__(self, facts: descriptions.Mcp3008, pins: BlinkaPins) -> None:
        super().__init__("adafruit_mcp3xxx")
        driver = library("adafruit_mcp3xxx.mcp3008").MCP3008
        select = None
        with refusing("the MCP3008 cannot be opened", "turn SPI on (on a Pi, in raspi-config)"):
            bus = _bus(pins, "SPI")
            if facts.chip_select:
                pin = pins.find(facts.chip_select, "the chip select")
                select = library("digitalio").DigitalInOut(pin)
            self._chip = driver(bus, select, facts.full_scale_volts, facts.clock_hz)

    def _volts(self, source: Any) -> float:
        volts = super()._volts(source)
        # SPI has no acknowledgement, and the driver would read a missing chip as full scale.
        if self._chip._in_buf[1] & _NULL_BIT:
            raise OSError("the MCP3008 does not answer")
        return volts


class _Ads1115(Converter):
    def __init__(
        self, facts: descriptions.Ads1115, pins: BlinkaPins, now_ns: Callable[[], int]
    ) -> None:
        super().__init__("adafruit_ads1x15")
        driver = library("adafruit_ads1x15.ads1115").ADS1115
        advice = "check its wires and `address`, and turn I2C on (on a Pi, in raspi-config)"
        with refusing("the ADS1115 cannot be opened", advice):
            # Gain 1 is the finest that reaches 3.3 V.
            self._chip = driver(_bus(pins, "I2C"), 1, facts.conversions_hz, address=facts.address)
        # The driver would wait for ever on a dead chip, and read one that has reset as 0 V.
        self._chip._conversion_complete = self._converted
        self._now_ns = now_ns
        self._patience_ns = 2 * 10**9 // facts.conversions_hz + _ADS_SPARE_NS
        self._deadline_ns: int | None = None

    def _volts(self, source: Any) -> float:
        self._deadline_ns = None
        return super()._volts(source)

    def _converted(self) -> bool:
        # The time is taken before asking, so that a pause of ours is not blamed on the chip.
        asked_ns = self._now_ns()
        self._deadline_ns = self._deadline_ns or asked_ns + self._patience_ns
        config = self._chip._read_register(_ADS_CONFIG)
        if not config & _ADS_SINGLE_ENDED or config == 0xFFFF:
            raise OSError("the ADS1115 has lost its settings")
        if not config & _ADS_IDLE and asked_ns > self._deadline_ns:
            raise OSError("the ADS1115 does not finish its conversion")
        return bool(config & _ADS_IDLE)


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
        return _Mcp3008(facts, pins)
    if isinstance(facts, descriptions.Ads1115):
        return _Ads1115(facts, pins, now_ns)
    return _AnalogIo(facts, pins)


def _bus(pins: BlinkaPins, kind: str) -> Any:
    if not hasattr(pins.blinka, kind):
        raise Refused(f"this board has no {kind} bus; choose another --converter")
    return getattr(pins.blinka, kind)()
