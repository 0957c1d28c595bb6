"""Says in words what a config will do, from the integers that the board will use."""

import itertools
from collections.abc import Iterator

from receptron_fw.program import CAPACITY, TOP_CODE

from .. import plan as p
from ..compiler import Program, limits
from .extremes import Extremes, State

_MOST_OVERLAPS = 12


def quantity(each: p.Input, code: int) -> str:
    return f"{float(each.scale.value(code)):.5g} {each.unit}".strip()


def _span(each: p.Input, low: int, high: int) -> str:
    """A window of codes in the input's unit, leaving out a side that is open."""
    ends = [(code, code != limit) for code, limit in zip((low, high), each.valid, strict=True)]
    if each.scale.falls:
        ends.reverse()
    (first, closed_below), (last, closed_above) = ends
    if low > high:
        return "never"
    if closed_below and closed_above:
        return f"{float(each.scale.value(first)):.5g} to {quantity(each, last)}"
    if closed_below or closed_above:
        return f">= {quantity(each, first)}" if closed_below else f"<= {quantity(each, last)}"
    return "any valid value"


def box_in_words(plan: p.Plan, box: p.Box) -> str:
    """Where it switches on and, with hysteresis, where it switches off."""
    inputs = plan.inputs
    named = {n: w for n, w in box.items() if (w.low, w.high) != inputs[n].valid}
    text = ", ".join(f"{n} {_span(inputs[n], w.low, w.high)}" for n, w in named.items())
    if any((w.low, w.high) != (w.held_low, w.held_high) for w in named.values()):
        offs = [
            f"{n} {_span(inputs[n], *ends)}"
            for n, w in named.items()
            for ends in (
                (inputs[n].valid[0], w.held_low - 1),
                (w.held_high + 1, inputs[n].valid[1]),
            )
            if ends[0] <= ends[1]
        ]
        return f"on at {text}; off at {' or '.join(offs) or 'a fault only'}"
    return text or "anywhere"


def describe(program: Program) -> Iterator[str]:
    plan = program.plan
    timing = plan.timing
    averaged = f", each the mean of {timing.scans_per_frame} readings" * (
        timing.scans_per_frame > 1
    )
    yield f"{plan.config.file}: {plan.board.title}, {timing.rate_hz:,.6g} frames a second{averaged}"
    sections = {
        "Inputs": [line for name in plan.config.inputs for line in _input(plan, plan.inputs[name])],
        "Receptrons": [line for name in plan.config.receptrons for line in _receptron(plan, name)],
        "Classifiers": [line for name in plan.classifiers for line in _classifier(plan, name)],
        "Spiking networks": [_network(plan, name) for name in plan.config.spiking],
        "Overlaps": _overlaps(plan),
        "Outputs": [_output(plan, each) for each in plan.outputs],
        "With an input stuck at either end": list(_extremes(plan)),
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *(f"  {line}" for line in lines))
    yield ""
    yield from limits.in_words(program)


def _input(plan: p.Plan, each: p.Input) -> Iterator[str]:
    timing, measure = plan.timing, each.measure
    source = {
        "analog": "the chip's sensor" if each.pin is None else f"GPIO {each.pin}",
        "digital": f"digital on GPIO {each.pin}, pull {each.pull}",
        "pulse": f"rising edges on GPIO {each.pin}",
        "fed": f"fed, stale after {timing.duration_ms(each.stale_frames):g} ms",
        "derived": measure and f"{measure.kind.replace('_', ' ')} of {measure.source}",
    }[each.kind]
    if measure:
        source = f"{source} over {timing.duration_ms(measure.window_frames):g} ms"
    least, most = each.scale.limits
    if plan.config.inputs[each.name].kind != "digital":
        unit = f" {each.unit}".rstrip()
        source = f"{source}, {least:.6g} to {most:.6g}{unit} in steps of {each.scale.mean_step:.3g}"
    yield f"{each.name}: {source}"
    if each.valid != (0, TOP_CODE):
        low, high = sorted(each.valid, key=lambda code: float(each.scale.value(code)))
        yield f"  a fault outside {quantity(each, low)} to {quantity(each, high)}"
    if each.stuck_frames:
        within = each.stuck_codes * each.scale.mean_step
        yield f"  a fault after {timing.duration_ms(each.stuck_frames):g} ms within {within:.3g}"


def _receptron(plan: p.Plan, name: str) -> Iterator[str]:
    signal, entry = plan.signals[name], plan.config.receptrons[name]
    if isinstance(signal, p.Threshold):
        low, high = entry.thresholds or (entry.threshold, float("inf"))
        yield f"{name}: on when {low:g} < S <= {high:g}, over {', '.join(signal.terms)}"
        yield f"  rounding changes S by at most {signal.worst_error:.3g}"
    elif isinstance(signal, p.AnyBox) and len(signal.boxes) == 1:
        yield f"{name}: {box_in_words(plan, signal.boxes[0])}"
    elif isinstance(signal, p.AnyBox):
        yield f"{name}: any of {len(signal.boxes)} boxes"
        yield from (f"  {n}. {box_in_words(plan, box)}" for n, box in enumerate(signal.boxes, 1))
    else:
        over = ", ".join(entry.inputs or entry.windows or ())
        table = entry.truth_table and f"truth table {entry.truth_table} over {over}"
        yield f"{name}: {entry.logic or table or 'all of ' + over}"
        for window in entry.windows or ():
            each = plan.signals[f"{name}/{window}"]
            assert isinstance(each, p.AnyBox)
            yield f"  {window}: {box_in_words(plan, each.boxes[0])}"


def _classifier(plan: p.Plan, name: str) -> Iterator[str]:
    each = plan.classifiers[name]
    classes = ", ".join(each.classes)
    if isinstance(each, p.Voter):
        yield f"{name}: {classes}; votes of {len(each.boxes)} boxes and {len(each.steps)} weights"
        yield f"  known: {box_in_words(plan, each.known)}"
        return
    yield f"{name}: {classes}; the first box that holds the frame wins, and otherwise unknown"
    for number, (box, label) in enumerate(plan.ordered_boxes(each), 1):
        yield f"  {number}. {each.classes[label]}: {box_in_words(plan, box)}"
    if each.teachable:
        buttons = "".join(f"; GPIO {pin} teaches {label}" for label, pin in each.buttons.items())
        yield f"  can be taught {CAPACITY} boxes on {', '.join(each.inputs)}{buttons}"


def _network(plan: p.Plan, name: str) -> str:
    each, entry = plan.networks[name], plan.config.spiking[name]
    synapses = sum(len(node.synapses) for node in each.nodes)
    text = f"{name}: {len(each.nodes) - len(entry.inputs)} neurons and {synapses} synapses"
    if entry.logic:
        text += f" for {entry.logic} at {entry.rates_hz[0]:g} and {entry.rates_hz[1]:g} Hz"
    if each.contestants:
        text += f"; a winner every {plan.timing.duration_ms(each.window_frames):g} ms"
    return text


def _overlaps(plan: p.Plan) -> list[str]:
    boxes = [
        (f"{name} box {number}" if len(signal.boxes) > 1 else name, box)
        for name in plan.config.receptrons
        if isinstance(signal := plan.signals[name], p.AnyBox)
        for number, box in enumerate(signal.boxes, 1)
    ]
    found = [
        f"{first} and {second}"
        for (first, a), (second, b) in itertools.combinations(boxes, 2)
        if (shared := a.keys() & b.keys())
        and all(max(a[n].low, b[n].low) <= min(a[n].high, b[n].high) for n in shared)
    ]
    more = len(found) - _MOST_OVERLAPS
    return found[:_MOST_OVERLAPS] + [f"and {more} more pairs"] * (more > 0)


def _output(plan: p.Plan, each: p.Output) -> str:
    entry, duration_ms = plan.config.outputs[each.name], plan.timing.duration_ms
    where = "no pin" if each.pin is None else f"GPIO {each.pin}"
    parts = [f"{each.name}: {where}, {'low' if each.active_low else 'high'} when {entry.when}"]
    for frames, words in (
        (each.on_delay_frames, "on after {:g} ms"),
        (each.off_delay_frames, "off after {:g} ms"),
        (each.pulse_frames, "as a pulse of {:g} ms"),
    ):
        parts += [words.format(duration_ms(frames))] * bool(frames)
    if each.latch:
        button = None if entry.reset_pin is None else f"GPIO {entry.reset_pin} goes low"
        causes = filter(None, [entry.reset, button, "`receptron reset`"])
        parts.append("latched until " + " or ".join(causes))
    return "; ".join([*parts, f"{'on' if each.safe else 'off'} in a fault"])


def _extremes(plan: p.Plan) -> Iterator[str]:
    extremes = Extremes(plan)
    for each in plan.frame_inputs:
        if each.name in plan.config.inputs and plan.outputs:
            for code in (0, TOP_CODE):
                yield _extreme(plan, each, code, extremes.states(each.name, code))


def _extreme(plan: p.Plan, each: p.Input, code: int, states: dict[str, State]) -> str:
    ends = ("0 V", "full scale") if each.kind in ("analog", "digital") else ("bottom", "top")
    words = {"either": "can be on or off", "on": "on", "off": "off"}
    return f"{each.name} at {ends[bool(code)]}: " + ", ".join(
        f"{o.name} {words.get(states[o.name]) or ('off', 'on')[o.safe] + ' (fault)'}"
        for o in plan.outputs
    )


def broken_wire_lines(plan: p.Plan) -> list[str]:
    """Those of `check`'s lines in which a broken wire, unnoticed, switches an output on."""
    extremes = Extremes(plan)
    return [
        _extreme(plan, each, code, extremes.states(each.name, code))
        for each in plan.frame_inputs
        for code in _broken_codes(each)
        if each.name in plan.config.inputs and extremes.switches_on(each.name, code)
    ]


def _broken_codes(each: p.Input) -> tuple[int, ...]:
    """What it can read once its wire is broken."""
    if each.pin is None:
        return ()
    if each.kind == "pulse":
        return (0,)
    return {"down": (0,), "up": (TOP_CODE,), "none": (0, TOP_CODE)}[each.pull]
