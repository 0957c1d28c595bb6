"""From a config's Pico pins to a Linux board's. It runs before Blinka touches any pin."""

from dataclasses import dataclass, field
from typing import Literal

from receptron_fw.engine import Engine
from receptron_fw.layout import PULL_UP, Button
from receptron_fw.program import Refused

from ..plan import boards
from .descriptions import CONVERTER_FILES, Ads1115, LinuxBoard, Mcp3008, names

_BUSES: tuple[Literal["i2c", "spi"], ...] = "i2c", "spi"
_PICO = boards.board("pico")
_ANALOG_PINS = {channel: pin for pin, channel in _PICO.adc_channels.items()}


@dataclass(frozen=True)
class Wiring:
    analog: list[int | str]
    """The converter's channel for each analog slot."""
    digital: list[str]
    """Blinka's name for each digital slot."""
    names: dict[int, str]
    """Of every digital pin, by its number in the program."""
    pulls: dict[str, int]
    """Of digital inputs and buttons."""
    safe_levels: dict[str, int]
    words: list[str]
    """Each connection, for a person to check."""
    selects: dict[int, str] = field(default_factory=dict)
    """Blinka's name for each sensor's chip select, unless the kernel drives it."""


def low_start_refusal(name: str, board: LinuxBoard) -> Refused:
    return Refused(
        f"{name} is safe when high, but on the {board.title} Blinka drives a pin low as it opens "
        "it; wire the load so that low is safe, or if a short pulse does no harm, add "
        "accept_low_at_start = true to a copy of the board file"
    )


def wire_up(engine: Engine, board: LinuxBoard) -> Wiring:
    """Raises Refused, with advice, for whatever the board cannot do."""
    sampling = engine.sampling
    if sampling.pulse:
        raise Refused(
            f"pin {sampling.pulse[0][0]} is a pulse input, and Linux would miss edges; "
            'use a Pico, or for a slow signal add debounce_ms or write kind = "digital"'
        )
    users = bus_pins(board)
    words = []

    def claim(name: str, user: str) -> str:
        if name in users:
            raise Refused(
                f"{user} and {users[name]} are both {name} on the {board.title}; "
                "pick another pin, or map it elsewhere in a copy of the board file"
            )
        users[name] = user
        return name

    def digital(pin: int, role: str) -> str:
        key = "LED" if pin == _PICO.led_pin else str(pin)
        if key not in board.pins:
            raise Refused(
                f"pin {key} is not mapped on the {board.title}; use one of "
                f"{', '.join(board.pins)}, or add it to [pins] in a copy of the board file"
            )
        words.append(f"pin {key} is {board.pins[key]}: {role}")
        return claim(board.pins[key], f"pin {key}")

    if isinstance(board.converter, Mcp3008) and board.converter.chip_select:
        claim(board.converter.chip_select, "chip_select")
    if board.teach_light:
        words.append(f"the teach light is {claim(board.teach_light, 'teach_light')}")

    selects = {}
    for note in engine.sensors:
        for kind in (kind for kind in _BUSES if kind in note):
            own = board.buses.get(kind, [])
            users |= {name: f"the {kind.upper()} bus" for name in own if name not in users}
            words.append(f"{note['name']} is on the board's own {kind.upper()} bus")
        if "cs" in note and board.pins.get(str(note["cs"]), "?") != board.kernel_select:
            selects[note["cs"]] = digital(note["cs"], f"chip select of {note['name']}")
    analog = []
    for key in (_ANALOG_PINS.get(channel, "") for channel in sampling.channels):
        channel = _channel(key, board)
        analog.append(channel)
        name = channel if isinstance(channel, str) else f"the converter's channel {channel}"
        words.append(f"pin {key} is {claim(name, f'pin {key}')}: analog input")

    inputs = [(pin, pull, "digital input") for pin, pull in sampling.digital]
    inputs += [(button[Button.GPIO], PULL_UP, "teach button") for button in engine.buttons]
    pin_names = {pin: digital(pin, role) for pin, _, role in inputs}
    pulls = {pin_names[pin]: 0 if board.external_pulls else pull for pin, pull, _ in inputs}
    for pin, level in engine.safe_levels.items():
        pin_names[pin] = digital(pin, f"output, safe when {('low', 'high')[level]}")
        if level and board.drives_low_at_start and not board.accept_low_at_start:
            raise low_start_refusal(pin_names[pin], board)
    safe_levels = {pin_names[pin]: level for pin, level in engine.safe_levels.items()}
    slots = [pin_names[pin] for pin, _ in sampling.digital]
    return Wiring(analog, slots, pin_names, pulls, safe_levels, words, selects)


def bus_pins(board: LinuxBoard) -> dict[str, str]:
    """The pins of the converter's bus, and what to call that use."""
    if isinstance(board.converter, Mcp3008):
        return dict.fromkeys(board.buses.get("spi", ()), "the converter's SPI bus")
    if isinstance(board.converter, Ads1115):
        return dict.fromkeys(board.buses.get("i2c", ()), "the converter's I2C bus")
    return {}


def _channel(pin: str, board: LinuxBoard) -> int | str:
    converter = board.converter
    if not pin.isdigit():
        raise Refused(
            'pin = "temperature" is a sensor inside the Pico; wire one to pin 26, 27 or 28, '
            "or leave out `pin` and use `receptron feed`"
        )
    if converter is None:
        raise Refused(
            f"pin {pin} is analog, and the {board.title} has no ADC of its own; "
            f"add --converter with one of: {', '.join(names(CONVERTER_FILES))}"
        )
    for key, channel in converter.channels.items():
        if key == pin:
            return channel
    raise Refused(f"pin {pin} has no channel; add it to the converter's `channels`")
