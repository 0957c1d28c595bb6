"""The boards that we know, from the data files in boards/."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..errors import ConfigError, suggest
from ..resources import BOARDS

FULL_SCALE_VOLTS = 3.3


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    chip: str
    download: str
    pins: list[int]
    adc_channels: dict[str, int]
    """By GPIO number, or "temperature"."""
    machine: str
    clock_mhz: int
    heap_bytes: int
    """What MicroPython has free before anything is imported."""
    registers: dict[str, int]
    led_pin: int | None = None
    filesystem: dict[str, int] = field(default_factory=dict)

    def for_firmware(self) -> dict[str, Any]:
        """What the firmware reads from board.json."""
        return {
            "name": self.name,
            "machine": self.machine,
            "chip": self.registers,
            "pins": self.pins + ([] if self.led_pin is None else [self.led_pin]),
            "analog": {
                str(channel): int(pin) if pin.isdigit() else None
                for pin, channel in self.adc_channels.items()
            },
        }


def names() -> list[str]:
    return sorted(path.stem for path in BOARDS.glob("*.toml"))


@cache
def board(name: str) -> Board:
    if name not in names():
        raise ConfigError("board", f"'{name}' is not a known board; {suggest(name, names())}")
    facts = tomllib.loads((BOARDS / f"{name}.toml").read_text("utf-8"))
    chip = tomllib.loads((BOARDS / "chips" / f"{facts['chip']}.toml").read_text("utf-8"))
    return Board(name=name, **facts, **chip)
