"""Sensors that a driver reads, and what inputs take from them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sensor:
    module: str
    class_name: str
    every_frames: int

    @property
    def is_converter(self) -> bool:
        """Whether it is one of Adafruit's ADC drivers, which have a module `analog_in`."""
        return self.module.partition(".")[0] in ("adafruit_ads1x15", "adafruit_mcp3xxx")

    @property
    def modules(self) -> list[str]:
        """All that the board imports by name."""
        return [self.module] + [self.module.partition(".")[0] + ".analog_in"] * self.is_converter


@dataclass(frozen=True)
class Reading:
    sensor: str
    attribute: str
    arguments: tuple[int, ...] | None
    """If it is a method."""
    index: int | None
    is_channel: bool
    """Whether it is a converter's channel, which is read in volts as an analog pin is."""
