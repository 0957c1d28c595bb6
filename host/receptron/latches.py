"""Clears a board's latches, and says why one stays."""

from collections.abc import Sequence
from contextlib import suppress

from . import deploy
from .devices.client import Device
from .errors import DeviceError, UserError, suggest
from .observe.holds import answer, held_safe_because
from .observe.moment import of_running


def reset(device: Device, outputs: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """All of them by default. Returns a line for each that is clear, and for each that is not."""
    program = deploy.running(device)
    latches = {each.name: (n, each) for n, each in enumerate(program.plan.outputs) if each.latch}
    if not latches:
        raise UserError("no output of the board's config has latch = true")
    names = list(dict.fromkeys(outputs or latches))
    for name in names:
        if name not in latches:
            raise UserError(f"'{name}' is not an output with a latch; {suggest(name, latches)}")
    with suppress(DeviceError):  # the next frame shows which latches are left, and why
        device.request("reset", sum(1 << latches[name][0] for name in names))
    moment = of_running(device, program)
    cleared, kept = [], []
    for name in names:
        because = held_safe_because(moment, latches[name][1])
        if not moment.timers[name].latched:
            held = f", which is its safe state, because {because}" * moment.values[name]
            cleared.append(f"{name} is {answer(moment, name)}{held}")
        elif because:
            kept.append(f"{name} is still latched, because {because}; reset it once that is over")
        else:
            kept.append(f"{name} is still on, because its cause is still there")
    return cleared, kept
