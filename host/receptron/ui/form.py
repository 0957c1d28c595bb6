"""A first config, from a short form of inputs and outputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from nicegui import ui

from ..config import writing
from ..errors import UserError
from ..plan.boards import board
from .parts import Redrawn, button, field, line, reporting

RATES_HZ = {100: "Levels, such as light or heat", 2000: "Vibration", 8000: "Sound"}
ANALOG_PINS = (26, 27, 28)

_MOST_ROWS = 6
_SWITCH_SIDES = {"above": "open", "below": "closed"}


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
    source: int
    """The number of its input's row."""
    side: str = "above"
    value: float | None = 1.65


def config_text(rate_hz: int, inputs: Sequence[InputRow], outputs: Sequence[OutputRow]) -> str:
    tables: list[tuple[str, str, dict[str, object]]] = []
    spans = {}
    for row in inputs:
        entry: dict[str, object] = {
            "kind": "digital",
            "pin": row.pin,
            "pull": "up",
            "debounce_ms": 20,
        }
        if row.pin in ANALOG_PINS:
            if row.low is None or row.high is None:
                raise UserError(f"Say what 0 V and 3.3 V mean for {row.name}")
            entry = {"pin": row.pin, "range": [row.low, row.high], "unit": row.unit}
            spans[row.name] = abs(row.high - row.low)
        tables.append(("inputs", row.name, entry))
    for own in outputs:
        source = inputs[own.source].name
        when = f"not {source}" if own.side == "below" else source  # a closed switch reads low
        if source in spans:
            if own.value is None:
                raise UserError(f"Give {own.name} a value to switch at")
            window = [own.value, math.inf] if own.side == "above" else [-math.inf, own.value]
            slack = float(f"{spans[source] / 100:.2g}")  # so that noise does not make it chatter
            unit = {"boxes": [{source: window}], "hysteresis": slack}
            tables.append(("receptrons", when := f"{own.name}_wanted", unit))
        tables.append(("outputs", own.name, {"pin": own.pin, "when": when}))
    names = [name for _, name, _ in tables]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two rows are called {twice[0]}; rename one")
    lines = ["format = 1", f"rate_hz = {rate_hz}"]
    for section, name, entry in tables:
        lines += ["", f"[{writing.key(section, name)}]", *writing.pairs(entry)]
    return "\n".join(lines) + "\n"


def build(begin: Callable[[str, str], None]) -> Callable[[], None]:
    inputs, outputs = [InputRow("sensor", 26)], list[OutputRow]()
    pins = {pin: f"GPIO {pin}" for pin in board("pico").pins}
    input_pins = {
        pin: f"{title}, {'analog' if pin in ANALOG_PINS else 'switch to GND'}"
        for pin, title in pins.items()
    }

    def free(choices: list[int]) -> int:
        taken = {row.pin for row in inputs} | {row.pin for row in outputs}
        return next(pin for pin in choices if pin not in taken)

    def add_input() -> None:
        inputs.append(InputRow(f"sensor{len(inputs) + 1}", free([*ANALOG_PINS, *pins])))

    def add_output() -> None:
        name = "relay" + str(len(outputs) + 1) * bool(outputs)
        outputs.append(OutputRow(name, free([*range(15, -1, -1)]), 0))

    def remove(own: list[InputRow] | list[OutputRow], number: int) -> None:
        del own[number]
        for row in outputs if own is inputs else ():
            row.source = 0 if row.source == number else row.source - (row.source > number)

    def fill_inputs() -> None:
        for number, row in enumerate(inputs):
            with line():
                field(ui.input("Input")).bind_value(row, "name")
                field(ui.select(input_pins, label="Pin"), "wide").bind_value(row, "pin")
                for part in (
                    ui.number("0 V means").bind_value(row, "low"),
                    ui.number("3.3 V means").bind_value(row, "high"),
                    ui.input("Unit").bind_value(row, "unit"),
                ):
                    field(part, "small").bind_visibility_from(
                        row, "pin", lambda p: p in ANALOG_PINS
                    )
                if number:
                    button("Remove", partial(remove, inputs, number)).props("flat")

    def fill_outputs() -> None:
        for number, own in enumerate(outputs):
            with line():
                field(ui.input("Output")).bind_value(own, "name")
                field(ui.select(pins, label="Pin"), "small").bind_value(own, "pin")
                is_analog = inputs[own.source].pin in ANALOG_PINS
                sides = {"above": "above", "below": "below"} if is_analog else _SWITCH_SIDES
                source = field(
                    ui.select({n: row.name for n, row in enumerate(inputs)}, label="On while")
                )
                source.bind_value(own, "source")
                field(ui.select(sides, label="is"), "small").bind_value(own, "side")
                field(ui.number("Value"), "small").bind_value(own, "value").visible = is_analog
                button("Remove", partial(remove, outputs, number)).props("flat")

    rate = field(ui.select(RATES_HZ, label="What it senses", value=100), "widest")
    rows = Redrawn(lambda: len(inputs), fill_inputs)
    output_rows = Redrawn(
        lambda: ([(row.name, row.pin) for row in inputs], [row.source for row in outputs]),
        fill_outputs,
    )
    with line():
        more = button("Add an input", add_input), button("Add an output", add_output)
    ui.label("To train it, leave the outputs until later.").classes("hint")
    create = reporting(lambda: begin(config_text(rate.value, inputs, outputs), "project"))
    ui.button("Create the config", on_click=create).props("no-caps unelevated")

    def update() -> None:
        rows()
        output_rows()
        more[0].enabled, more[1].enabled = len(inputs) < _MOST_ROWS, len(outputs) < _MOST_ROWS

    return update
