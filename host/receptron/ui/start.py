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
from ..resources import EXAMPLES
from . import form
from .parts import Redrawn, button, card, field, line
from .workspace import Workspace, check

_SEARCH_S = 1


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
            update_form = form.build(begin)

    def update() -> None:
        nonlocal found, searched_s
        if time.monotonic() > searched_s + _SEARCH_S:
            found = attached_boards(), bool(boot_drives()), project.configs()
            searched_s = time.monotonic()
        boards()
        configs()
        update_form()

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
        advice = " A new Pico needs the firmware once." * (station.view.state == "away")
        ui.label(f"You are using {station.name}.{advice}")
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
            if state in ("away", "stopped") and station.view.words:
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
