"""What a board is doing, as facts and in words."""

from collections.abc import Iterator
from typing import Any

from receptron_fw.layout import MISSING

from ..devices.client import Device
from ..errors import UserError
from . import deploy


def survey(device: Device) -> dict[str, Any]:
    facts = {"device": device.name, **device.status()}
    if facts["problem"]:
        return facts
    try:
        program = deploy.running(device)
    except UserError as error:  # it is running, but what it runs cannot be named
        return facts | {"note": str(error)}
    plan = program.plan
    latches = {output.name: f"{output.name}.latched" for output in plan.outputs if output.latch}
    counts = {n: f"{n}.count" for n, entry in plan.config.inputs.items() if entry.kind == "counter"}
    resting = {o.name: f"{o.name}.resting" for o in plan.outputs if any(o.rests)}
    timed_out = {name: f"{name}.timed_out" for name in resting}
    more = [column for own in (latches, counts, resting, timed_out) for column in own.values()]
    trace = device.peek(program, [*plan.inputs, *plan.decisions, *more])
    now = {name: int(column[0]) for name, column in trace.items()}
    faults = [name for name in plan.config.inputs if now[name] == MISSING]
    units = [name for name in plan.decisions if name not in plan.config.outputs]
    invalid = {*faults, *(name for name in plan.networks if now.get(name, 0) < 0)}
    lesson = ["the lesson"] if facts["lesson"] else []
    return facts | {
        "rate_hz": plan.timing.rate_hz,
        "inputs": {
            name: None if name in faults else plan.inputs[name].scale.digits(now[name])
            for name in plan.config.inputs
        }
        | {name: now[column] for name, column in counts.items() if name not in faults},
        "settings": {n: plan.inputs[n].scale.digits(now[n]) for n in plan.config.settings},
        "input_units": {
            n: plan.inputs[n].unit for n in (*plan.config.inputs, *plan.config.settings)
        },
        "faults": faults,
        "units": {n: [*(plan.classes(n) or (0, 1)), "unknown"][now[n]] for n in units},
        "outputs": {output.name: now[output.name] for output in plan.outputs},
        "held_safe": {
            output.name: causes
            for output in plan.outputs
            if (causes := lesson + sorted(output.depends_on & invalid))
        },
        "latched": [name for name, column in latches.items() if now[column]],
        "resting": [name for name, column in resting.items() if now[column]],
        "timed_out": [name for name, column in timed_out.items() if now[column]],
        "taught": [
            f"{name}.{box.label}"
            for name, unit in plan.classifiers.items()
            for box in getattr(unit, "taught", ())
        ],
    }


def in_words(facts: dict[str, Any]) -> Iterator[str]:
    details = [facts["board"]]
    if "micropython" in facts:
        details += [f"MicroPython {facts['micropython']}", f"{facts['free_bytes']:,} bytes free"]
    yield f"{facts['device']} ({', '.join(details)})"
    if facts.get("watchdog_restart"):
        yield "  its last restart was by the watchdog"
    if facts["problem"]:
        yield f"  not running: {facts['problem']}"
        return
    rate = f" at {facts['rate_hz']:,.6g} frames a second" if "rate_hz" in facts else ""
    yield (
        f"  running{rate}: {facts['frames']:,} decided, {facts['lost']:,} lost, "
        f"{facts['realignments']:,} realignments"
    )
    if facts.get("late_spectra"):
        yield f"  {facts['late_spectra']:,} spectra were not finished in time, and became faults"
    for name, problem in facts.get("sensors", {}).items():
        yield from [f"  the sensor {name} has a fault: {problem}"] * bool(problem)
    if facts.get("lesson"):
        yield f"  in a lesson for '{facts['lesson']}', with every output held safe"
    if "note" in facts:
        yield f"  {facts['note']}"
        return
    rows = {
        name: "FAULT" if value is None else f"{value:.10g} {facts['input_units'][name]}".strip()
        for name, value in (facts["inputs"] | facts["settings"]).items()
    }
    rows |= {name: str(value) for name, value in facts["units"].items()}
    for name, value in facts["outputs"].items():
        rows[name] = ("off", "on")[value]
        if causes := facts["held_safe"].get(name):
            rows[name] += f", held safe by {', '.join(causes)}"
        if name in facts["resting"]:
            rows[name] += f", until its {('min_off_ms', 'min_on_ms')[value]} is over"
        elif name in facts["timed_out"]:
            rows[name] += ", since its max_on_ms ran out"
        if name in facts["latched"]:
            rows[name] += "; its latch is still set" if causes else ", latched"
    width = max(map(len, rows))
    yield from (f"  {name:{width}}  {text}" for name, text in rows.items())
    if facts["taught"]:
        yield f"  taught: {', '.join(facts['taught'])}"
