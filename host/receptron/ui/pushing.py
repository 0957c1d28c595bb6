"""Says which pins a push will drive, and then pushes."""

import asyncio
import re

from ..compiler import Program
from ..control import deploy
from ..devices.client import Device
from ..errors import DeviceError, UserError
from ..explain.describe import broken_wire_lines, output_in_words
from .parts import agrees
from .workspace import Workspace

_DISCARDS = {"--discard-taught": "its lessons", "--discard-settings": "its settings"}


def _push(program: Program, board_id: str, discards: set[str], device: Device) -> str:
    if device.request("id") != board_id:
        raise UserError("This is another board than the one that you were asked about; push again")
    pushed = deploy.push_program(program, device, *(option in discards for option in _DISCARDS))
    problems = deploy.sensor_problems(device, program.plan)
    notes = [*pushed.notes, *(f"The sensor {n} has a fault: {p}" for n, p in problems.items())]
    return "\n".join(["It is running" if pushed.changed else "It was running already", *notes])


async def confirm(workspace: Workspace) -> str:
    project, station = workspace.project, workspace.station
    project.save()
    found, board_id = await asyncio.to_thread(workspace.checked), station.board_id
    if not (program := found.program):
        raise UserError(f"The config has a mistake, which the Edit tab shows. {found.problem}")
    plan = program.plan
    lines = [output_in_words(plan, output) for output in plan.outputs if output.pin is not None]
    lines.insert(0, "It will drive these pins at once:" if lines else "It drives no pins.")
    broken = await asyncio.to_thread(broken_wire_lines, plan)
    notes = [*found.notes, *(f"A broken wire could leave {text}" for text in broken)]
    title, verb, discards = f"Push {project.path.name} to {station.title}?", "Push", set[str]()
    while await agrees(title, lines, notes, verb):
        project.has_conflict()  # takes up any change on disk
        if project.text != plan.config.text:
            raise UserError("The config has changed meanwhile, so nothing was pushed; push again")
        try:
            job = station.ask("Pushing", lambda device: _push(program, board_id, discards, device))
            return str(await asyncio.wrap_future(job))
        except DeviceError as error:
            option = next((own for own in _DISCARDS if own in str(error)), None)
            if not option or option in discards:
                raise
            discards.add(option)
            notes = [re.sub(r"[.;] +[Tt]o push anyway.*", ".", str(error))]
            verb = f"Push, and drop {_DISCARDS[option]}"
    return ""
