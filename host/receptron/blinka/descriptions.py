"""The files that describe a Linux board and a converter: those in boards/blinka, or a user's."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from ..config.schema import Section
from ..errors import ConfigError, UserError, suggest
from ..resources import BOARDS

BOARD_FILES = BOARDS / "blinka"
CONVERTER_FILES = BOARD_FILES / "converters"

AnalogPin = Literal["26", "27", "28"]
DigitalPin = Annotated[str, Field(pattern=r"^(1?[0-9]|2[0-26-8]|LED)$")]
# A converter that saturates well below 3.3 V would pass a high reading off as a middling one.
FullScaleVolts = Annotated[float, Field(ge=3.2, le=5.5)]

Described = TypeVar("Described")


class Mcp3008(Section):
    driver: Literal["mcp3008"]
    channels: dict[AnalogPin, Annotated[int, Field(ge=0, le=7)]]
    full_scale_volts: FullScaleVolts
    clock_hz: Annotated[int, Field(ge=10_000, le=3_600_000)] = 1_000_000
    chip_select: str | None = None


class Ads1115(Section):
    driver: Literal["ads1115"]
    channels: dict[AnalogPin, Annotated[int, Field(ge=0, le=3)]]
    address: Literal[0x48, 0x49, 0x4A, 0x4B] = 0x48
    conversions_hz: Literal[8, 16, 32, 64, 128, 250, 475, 860] = 860


class AnalogIo(Section):
    driver: Literal["analogio"]
    channels: dict[AnalogPin, str]
    full_scale_value: Annotated[int, Field(gt=0)]
    full_scale_volts: FullScaleVolts


Converter = Annotated[Mcp3008 | Ads1115 | AnalogIo, Field(discriminator="driver")]


class LinuxBoard(Section):
    title: str
    blinka_id: str = ""
    environment: dict[str, str] = Field(default_factory=dict)
    pins: dict[DigitalPin, str] = Field(default_factory=dict)
    buses: dict[Literal["spi", "i2c"], list[str]] = Field(default_factory=dict)
    kernel_select: str | None = None
    converter: Converter | None = None
    teach_light: str | None = None
    external_pulls: bool = False
    drives_low_at_start: bool = False
    accept_low_at_start: bool = False


def names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def describe(board: str, converter: str | None = None) -> LinuxBoard:
    """Each is a known name or a file. `converter` takes the place of the board's own."""
    found = _read(TypeAdapter(LinuxBoard), _find("board", board, BOARD_FILES))
    if converter is None:
        return found
    path = _find("converter", converter, CONVERTER_FILES)
    return found.model_copy(update={"converter": _read(TypeAdapter(Converter), path)})


def _find(what: str, name: str, folder: Path) -> Path:
    if name in names(folder):
        return folder / f"{name}.toml"
    if not Path(name).is_file():
        raise UserError(f"'{name}' is not a file or a known {what}; {suggest(name, names(folder))}")
    return Path(name)


def _read(shape: TypeAdapter[Described], path: Path) -> Described:
    try:
        data = path.read_bytes()
        return shape.validate_python(tomllib.loads(data.decode(json.detect_encoding(data))))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigError("", f"is not valid TOML: {error}", str(path)) from None
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        not_keys = ("[key]", "mcp3008", "ads1115", "analogio")
        key = ".".join(str(step) for step in first["loc"] if step not in not_keys)
        problem = {
            "extra_forbidden": "unknown key; docs/linux.md lists the keys",
            "missing": "is missing; add it",
            "string_pattern_mismatch": "a config has no such pin; use 0-22, 26-28 or LED",
            "union_tag_not_found": 'needs driver = "mcp3008", "ads1115" or "analogio"',
        }.get(first["type"], first["msg"].replace("Input should be", "must be"))
        raise ConfigError(key, problem, str(path)) from None
