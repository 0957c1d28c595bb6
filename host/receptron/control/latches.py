"""Clears a board's latches, and says why one stays."""

from collections.abc import Sequence
from contextlib import suppress

from ..devices.client import Device
from ..errors import DeviceError, UserError, suggest
from . import deploy
from .status import survey


def reset(device: Device, outputs: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """All of them by default. Returns a line for each that is clear, and for each that is not."""
    program = deploy.running(device)
    latches = {output.name: 1 << n for n, output in enumerate(program.plan.outputs) if output.latch}
    if not latches:
        raise UserError("no output of the board's config has latch = true")
    names = list(dict.fromkeys(outputs or latches))
    for name in names:
        if name not in latches:
            raise UserError(f"'{name}' is not an output with a latch; {suggest(name, latches)}")
    with suppress(DeviceError):  # the next frame shows which latches are left, and why
        device.request("reset", sum(latches[name] for name in names))
    facts = survey(device)
    cleared, kept = [], []
    for name in names:
        causes = ", ".join(facts["held_safe"].get(name, ()))
        if name not in facts["latched"]:
            safe = f"on, held safe by {causes}"
            cleared.append(f"{name} is {safe if facts['outputs'][name] else 'off'}")
        elif causes:
            faults = [cause for cause in facts["held_safe"][name] if cause in facts["faults"]]
            because = " and ".join(f"{cause} has a fault" for cause in faults)
            because = because or f"it is held safe by {causes}"
            kept.append(f"{name} is still latched, because {because}; reset it once that is over")
        else:
            kept.append(f"{name} is still on, because its cause is still there")
    return cleared, kept
