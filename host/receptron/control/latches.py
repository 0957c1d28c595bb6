"""Clears a board's latches and counters, and says why a latch stays."""

from collections.abc import Sequence
from contextlib import suppress

from ..compiler import WordMap
from ..devices.client import Device
from ..errors import DeviceError, UserError, suggest
from . import deploy
from .status import survey


def reset(
    device: Device, outputs: Sequence[str] = (), program: WordMap | None = None
) -> tuple[list[str], list[str]]:
    """Every latch by default. Returns a line for each that is clear, and for each that is not."""
    program = program or deploy.running(device)
    latches = {output.name: 1 << n for n, output in enumerate(program.plan.outputs) if output.latch}
    counters = [name for name, e in program.plan.config.inputs.items() if e.kind == "counter"]
    if not latches and not outputs:
        hint = f"; to clear a counter, name it: `receptron reset {counters[0]}`" if counters else ""
        raise UserError(f"no output of the board's config has latch = true{hint}")
    names = list(dict.fromkeys(outputs or latches))
    for name in names:
        if name not in latches and name not in counters:
            what = "a counter or an output with a latch" if counters else "an output with a latch"
            known = [*latches, *counters]
            hint = suggest(name, known) if known else "the board's config has none"
            raise UserError(f"'{name}' is not {what}; {hint}")
    cleared, kept = list[str](), list[str]()
    if zeroed := [name for name in names if name in counters]:  # first, since one may cause a latch
        words = program.watch([f"{name}.count" for name in zeroed])
        device.request("zero", program.checksum, ",".join(map(str, words)))
        cleared += [f"{name} is 0" for name in zeroed]
    if not (names := [name for name in names if name in latches]):
        return cleared, kept
    with suppress(DeviceError):  # the next frame shows which latches are left, and why
        device.request("reset", sum(latches[name] for name in names))
    facts = survey(device)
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
