"""A first config, from a short form of inputs and outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..config import writing
from ..errors import UserError

RATES_HZ = {100: "Levels, such as light or heat", 2000: "Vibration", 8000: "Sound"}
ANALOG_PINS = (26, 27, 28)


@dataclass
class InputRow:
    name: str
    pin: int
    low: float | None = 0
    high: float | None = 3.3
    unit: str = "V"


@dataclass
class OutputRow:
    name: str
    pin: int
    source: str
    side: str = "above"
    value: float | None = 1.65


def config_text(rate_hz: int, inputs: Sequence[InputRow], outputs: Sequence[OutputRow]) -> str:
    tables: list[tuple[str, str, dict[str, object]]] = []
    spans = {}
    for row in inputs:
        entry: dict[str, object] = {"kind": "digital", "pin": row.pin, "debounce_ms": 20}
        if row.pin in ANALOG_PINS:
            if row.low is None or row.high is None:
                raise UserError(f"Say what 0 V and 3.3 V mean for {row.name}")
            entry = {"pin": row.pin, "range": [row.low, row.high], "unit": row.unit}
            spans[row.name] = abs(row.high - row.low)
        tables.append(("inputs", row.name, entry))
    for own in outputs:
        # A switch to GND pulls its pin low.
        when = f"not {own.source}" if own.side == "below" else own.source
        if own.source in spans:
            if own.value is None:
                raise UserError(f"Give {own.name} a value to switch at")
            window = [own.value, math.inf] if own.side == "above" else [-math.inf, own.value]
            slack = float(
                f"{spans[own.source] / 100:.2g}"
            )  # so that noise does not make it chatter
            unit = {"boxes": [{own.source: window}], "hysteresis": slack}
            tables.append(("receptrons", when := f"{own.name}_wanted", unit))
        tables.append(("outputs", own.name, {"pin": own.pin, "when": when}))
    names = [name for _, name, _ in tables]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two rows are called {twice[0]}; rename one")
    lines = ["format = 1", f"rate_hz = {rate_hz}"]
    for section, name, entry in tables:
        lines += ["", f"[{writing.key(section, name)}]", *writing.pairs(entry)]
    return "\n".join(lines) + "\n"
