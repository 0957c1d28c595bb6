"""Says which pins a push will drive, and then pushes."""

import asyncio
import re

from nicegui import ui

from ..compiler import Program
from ..control import deploy
from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..explain.describe import broken_wire_lines, output_in_words
from .parts import button, card, line
from .workspace import Workspace

_DISCARDS = {"--discard-taught": "its lessons", "--discard-settings": "its settings"}


async def _agrees(title: str, lines: list[str], notes: list[str], verb: str) -> bool:
    with ui.context.client.content, ui.dialog() as dialog, card(title) as box:
        box.classes("dialog")
        for text in lines:
            ui.label(text)
        for text in notes:
            ui.label(text).classes("note")
        with line():
            button(verb, lambda: dialog.submit(True), is_main=True)
            button("Cancel", dialog.close).props("autofocus")
    answer = await dialog
    dialog.delete()
    return bool(answer)


def _push(program: Program, discards: set[str], device: Device) -> str:
    pushed = deploy.push_program(program, device, *(option in discards for option in _DISCARDS))
    problems = deploy.sensor_problems(device, program.plan)
    notes = [*pushed.notes, *(f"The sensor {n} has a fault: {p}" for n, p in problems.items())]
    return "\n".join(["It is running" if pushed.changed else "It was running already", *notes])


async def confirm(workspace: Workspace) -> str:
    project, station = workspace.project, workspace.station
    project.save()
    found, port = await asyncio.to_thread(workspace.checked), station.name
    if not (program := found.program):
        raise UserError(f"The config has a mistake, which the Edit tab shows. {found.problem}")
    plan = program.plan
    lines = [output_in_words(plan, output) for output in plan.outputs if output.pin is not None]
    lines.insert(0, "It will drive these pins at once:" if lines else "It drives no pins.")
    broken = await asyncio.to_thread(broken_wire_lines, plan)
    notes = [*found.notes, *(f"A broken wire could leave {text}" for text in broken)]
    title, verb, discards = f"Push {project.path.name} to {station.title}?", "Push", set[str]()
    while await _agrees(title, lines, notes, verb):
        if station.name != port:
            raise UserError("The board has changed meanwhile, so nothing was pushed")
        try:
            job = station.ask("Pushing", lambda device: _push(program, discards, device))
            return str(await asyncio.wrap_future(job))
        except DeviceError as error:
            option = next((own for own in _DISCARDS if own in str(error)), None)
            if not option or option in discards:
                raise
            discards.add(option)
            notes = [re.sub(r"[.;] +[Tt]o push anyway.*", ".", str(error))]
            verb = f"Push, and drop {_DISCARDS[option]}"
    return ""
