"""The Start tab: choose a board, and begin a config."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from nicegui import ui

from ..control import deploy
from ..control.flash import flash
from ..devices import connect
from ..devices.serial_port import SerialPort, attached_boards, boot_drives
from ..errors import UserError
from ..plan.boards import board
from ..resources import EXAMPLES
from . import form
from .parts import Redrawn, button, card, field, line, reporting
from .workspace import Workspace, check

_SEARCH_S = 1
_MOST_ROWS = 6


def build(workspace: Workspace, go_to: Callable[[str], object]) -> Callable[[], None]:
    project, station = workspace.project, workspace.station
    found: tuple[list[str], bool, list[str]] = [], False, []
    searched_s = 0.0

    def begin(text: str, stem: str) -> None:
        if problem := check(text, stem).problem:
            raise UserError(problem)
        project.save()
        project.save_as_new(text, stem)
        carry_on()

    def open_(name: str) -> None:
        project.save()
        project.open(name)
        carry_on()

    def carry_on() -> None:
        if station.name == "virtual":
            workspace.try_on_virtual()
        if station.name:
            go_to("Watch")

    async def pull() -> None:
        begin(await asyncio.wrap_future(station.ask("", deploy.pull)), "board")

    def files() -> None:
        if project.text:
            ui.label(
                f"You are working on {project.path.name}. A new config gets a file of its own."
            )
        with line():
            for name in found[2]:
                if name != project.path.name:
                    button(f"Open {name}", partial(open_, name))
            if station.program and station.name != "virtual":
                button("Copy the board's config", pull)

    with card("1. Choose a board"):
        boards = Redrawn(
            lambda: (found[:2], station.name, station.view.state),
            lambda: _boards(workspace, *found[:2], go_to),
        )
    with card("2. Begin a config", "It says what is wired to the board, and what should switch."):
        configs = Redrawn(
            lambda: (found[2], project.path, bool(project.text), bool(station.program)), files
        )
        _examples(begin)
        with ui.expansion("Or describe your own wiring").classes("fold"):
            _form(begin)

    def update() -> None:
        nonlocal found, searched_s
        if time.monotonic() > searched_s + _SEARCH_S:
            found = attached_boards(), bool(boot_drives()), project.configs()
            searched_s = time.monotonic()
        boards()
        configs()

    return update


def _boards(
    workspace: Workspace, ports: list[str], is_in_bootsel: bool, go_to: Callable[[str], object]
) -> None:
    station = workspace.station

    def choose(name: str) -> None:
        workspace.choose(name)
        if workspace.project.text and name == "virtual":
            go_to("Watch")

    def install(port: str) -> str:
        done = flash(lambda: SerialPort(port))
        own_main = " Its own main.py was left alone." * (not done.starts_at_boot)
        return f"The firmware is on the {done.board.title}. {done.config_note}{own_main}"

    def restart(port: str) -> None:
        with connect(port) as device:
            device.request("restart")

    if station.name == "virtual":
        ui.label("You are using the virtual board. Sliders stand in for its sensors.")
    elif station.name:
        ui.label(f"You are using {station.name}. A new Pico needs the firmware once.")
    elif is_in_bootsel:
        ui.label(
            "A Pico is waiting for MicroPython. Copy its .uf2 file from micropython.org to it."
        )
    elif not ports:
        ui.label("Plug in a Pico that has MicroPython, or try everything on a virtual one.")
    with line():
        for port in ports:
            if port != station.name:
                button(f"Use {port}", partial(choose, port), is_main=True)
        if station.name not in ("", "virtual"):
            state = station.view.state
            job = partial(station.lend_port, "Installing the firmware", install)
            button("Install the firmware", job, is_main=state == "away").enabled = state != "busy"
            if state in ("away", "stopped"):
                button("Run its stored config", partial(station.lend_port, "Starting", restart))
        if station.name != "virtual":
            button(
                "Try a virtual board",
                partial(choose, "virtual"),
                is_main=not ports and not station.name,
            )


def _examples(begin: Callable[[str, str], None]) -> None:
    texts = {path.stem: path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*.toml"))}

    def about(name: str) -> str:
        comment = texts[name].partition("\nformat")[0]
        return " ".join(word for word in comment.split() if word != "#")

    with line():
        titles = {name: name.replace("_", " ") for name in texts}
        choice = field(ui.select(titles, label="Example", value="thermostat"), "wide")
        button("Begin from this example", lambda: begin(texts[choice.value], choice.value))
    ui.label().classes("hint").bind_text_from(choice, "value", about)


def _form(begin: Callable[[str, str], None]) -> None:
    inputs, outputs = [form.InputRow("sensor", 26)], list[form.OutputRow]()
    pins = {pin: f"GPIO {pin}" for pin in board("pico").pins}
    input_pins = {
        pin: f"{title}, {'analog' if pin in form.ANALOG_PINS else 'a switch'}"
        for pin, title in pins.items()
    }

    def free(choices: list[int]) -> int:
        return next(p for p in choices if all(p != row.pin for row in (*inputs, *outputs)))  # type: ignore[attr-defined]

    def add_input() -> None:
        inputs.append(form.InputRow(f"sensor{len(inputs) + 1}", free([*form.ANALOG_PINS, *pins])))
        rows()

    def add_output() -> None:
        name = "relay" + str(len(outputs) + 1) * bool(outputs)
        outputs.append(form.OutputRow(name, free([*range(15, -1, -1)]), inputs[0].name))
        rows()

    def remove(own: list[form.InputRow] | list[form.OutputRow], number: int) -> None:
        del own[number]
        rows()

    def fill() -> None:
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
                        row, "pin", lambda p: p in form.ANALOG_PINS
                    )
                if number:
                    button("Remove", partial(remove, inputs, number)).props("flat")
        for number, own in enumerate(outputs):
            with line():
                field(ui.input("Output")).bind_value(own, "name")
                field(ui.select(pins, label="Pin"), "small").bind_value(own, "pin")
                field(ui.input("On while")).bind_value(own, "source")
                field(ui.select(["above", "below"], label="is"), "small").bind_value(own, "side")
                field(ui.number("Value"), "small").bind_value(own, "value")
                button("Remove", partial(remove, outputs, number)).props("flat")
        with line():
            button("Add an input", add_input).props("flat").enabled = len(inputs) < _MOST_ROWS
            button("Add an output", add_output).props("flat").enabled = len(outputs) < _MOST_ROWS

    rate = field(ui.select(form.RATES_HZ, label="What it senses", value=100), "widest")
    rows = Redrawn(lambda: (len(inputs), len(outputs)), fill)
    rows()
    ui.label(
        "To train it, leave the outputs until later. A closed switch to GND reads as below."
    ).classes("hint")
    create = reporting(lambda: begin(form.config_text(rate.value, inputs, outputs), "project"))
    ui.button("Create the config", on_click=create).props("no-caps unelevated")
