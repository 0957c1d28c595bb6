"""Says why each unit and output is as it is in one frame.

The answers are the board's or the model's own. This only finds the reasons for them.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from receptron_fw.layout import MISSING

from .. import plan as p
from ..model.boxes import in_box, input_votes
from ..plan.dependencies import (
    check_names,
    dependencies,
    fault_sources,
    receptron_boxes,
    thresholds,
)
from .causes import answer, fault, held_safe_because, invalid_because, overrides, pin_level
from .distances import box_reasons, distance
from .features import behind
from .moment import Moment
from .wording import held_span, indented, reading, under_titles

_MOST_REASONS = 5
_TRUTHS = ("false", "true", "unknown")


def explain(moment: Moment, only: Sequence[str] = ()) -> Iterator[str]:
    """Lines of text. `only` names units or outputs, which come with all that they use."""
    plan = moment.plan
    check_names(plan, only)
    shown = dependencies(plan, only or [*plan.inputs, *plan.decisions], with_sources=True)
    units = [name for name in plan.decisions if name in shown and name not in plan.config.outputs]
    sections = {
        "Inputs": [
            line
            for name in plan.config.inputs
            if name in shown
            for line in (_input(moment, name), *indented(behind(moment, name)))
        ],
        "Settings": [_input(moment, name) for name in plan.config.settings if name in shown],
        "Units": [line for name in units for line in _unit(moment, name)],
        "Outputs": [line for o in plan.outputs if o.name in shown for line in _output(moment, o)],
    }
    yield moment.title
    yield from under_titles(sections)


def reasons(moment: Moment) -> dict[str, list[str]]:
    """The lines for each unit and output."""
    found = {output.name: [*_output(moment, output)] for output in moment.plan.outputs}
    return found | {n: [*_unit(moment, n)] for n in moment.plan.decisions if n not in found}


def _input(moment: Moment, name: str) -> str:
    code = moment.values[name]
    if code == MISSING:
        return f"{name} has a fault: {fault(moment, name)}"
    input_ = moment.plan.inputs[name]
    has_delay = name in moment.plan.config.inputs and moment.plan.config.inputs[name].fault_delay_ms
    problem = has_delay and input_.reading and moment.sensor_problems.get(input_.reading.sensor)
    return f"{name} = {reading(input_, code)}" + f"; its sensor has a fault: {problem}" * bool(
        problem
    )


def _unit(moment: Moment, name: str) -> Iterator[str]:
    plan = moment.plan
    unit = plan.classifiers.get(name) or plan.networks.get(name) or plan.signals[name]
    if because := invalid_because(moment, fault_sources(plan, name)):
        yield f"{name} is unknown, because {because}"
        return
    match unit:
        case p.AnyBox():
            reason, *details = _boxes(moment, unit, moment.values[name] == 1)
        case p.Threshold():
            reason, *details = _sum(moment, name, unit)
        case p.Voter():
            reason, *details = _votes(moment, name, unit)
        case p.RuleList():
            reason, *details = _rules(moment, name, unit)
        case p.Network():
            reason, *details = _winner(moment, name, unit)
        case _:
            assert isinstance(unit, p.Gate)
            reason, *details = _gate(moment, name, unit)
    yield f"{name} is {answer(moment, name)}: {reason}"
    yield from indented(details)


def _fired_box(moment: Moment, boxes: dict[int, p.Box]) -> int:
    """Given that one is on: the first that holds the frame, or else the first in its hysteresis."""
    codes = moment.values
    return max(boxes, key=lambda n: (in_box(boxes[n], codes), in_box(boxes[n], codes, held=True)))


def _nearest_box(moment: Moment, boxes: dict[int, p.Box]) -> int:
    return min(boxes, key=lambda number: distance(moment, boxes[number]))


def _boxes(moment: Moment, unit: p.AnyBox, fired: bool) -> list[str]:
    boxes = dict(enumerate(unit.boxes, 1))
    number = _fired_box(moment, boxes) if fired else _nearest_box(moment, boxes)
    if len(boxes) == 1:
        reason = "its box fired" if fired else "the frame misses its box"
    elif fired:
        reason = f"box {number} of {len(boxes)} fired"
        if others := [str(n) for n in boxes if n != number and in_box(boxes[n], moment.values)]:
            reason += f" (also {', '.join(others)})"
    else:
        reason = f"none of its {len(boxes)} boxes holds the frame; the nearest is box {number}"
    return [reason, *box_reasons(moment, boxes[number], fired)]


def _gate(moment: Moment, name: str, unit: p.Gate) -> list[str]:
    entry = moment.plan.config.receptrons[name]
    truth = _TRUTHS[moment.values[name]]
    if entry.logic:
        lines = [f"`{entry.logic}` is {truth}"]
    elif entry.truth_table:
        row = "".join(str(moment.truth(operand)) for operand in unit.table.names)
        lines = [f"row {row} of its truth table is {truth}"]
    else:
        lines = ["all its windows hold" if moment.values[name] else "not all its windows hold"]
    windows = receptron_boxes(moment.plan, name)
    for operand in unit.table.names:
        label, value = operand.removeprefix(f"{name}/"), moment.truth(operand)
        box = windows[label] if label != operand else {}
        reasons = "; ".join(box_reasons(moment, box, value == 1))
        lines.append(f"{label} is {_TRUTHS[value]}" + f": {reasons}" * bool(reasons))
    return lines


def _sum(moment: Moment, name: str, unit: p.Threshold) -> list[str]:
    low, high = thresholds(moment.plan, name)
    total = moment.values[f"{name}.sum"]
    s = total / unit.per_unit
    if moment.values[name] == 1 and not unit.above < total <= unit.up_to:
        where = f"is held by hysteresis while {held_span(moment.plan, name)}"
    elif total <= unit.above:
        where = f"is {max(0, low - s):.4g} too low"
    elif total > unit.up_to:
        where = f"is {max(0, s - high):.4g} too high"
    else:
        held_low, held_high = thresholds(moment.plan, name, held=True)
        margin = min(s - held_low, held_high - s)
        where = f"is {margin:.4g} from switching off" if math.isfinite(margin) else "always fires"
    terms = (
        f"{source} adds {int(term(np.array([moment.values[source]]))[0]) / unit.per_unit:.5g}"
        for source, term in unit.terms.items()
    )
    return [f"S = {s:.5g} {where}; it fires when {low:g} < S <= {high:g}", ", ".join(terms)]


def _rules(moment: Moment, name: str, unit: p.RuleList) -> list[str]:
    rules, chosen = moment.plan.ordered_boxes(unit), moment.values[name]
    if not rules:
        return ["it has not been taught yet; use `receptron teach`"]
    boxes = {number: box for number, (box, _) in enumerate(rules)}
    titles = [f"rule {n + 1}" for n in range(len(unit.rules))]
    titles += [f"taught box {n + 1}" for n in range(len(unit.taught))]
    titles = [f"{titles[n]} ({unit.classes[label]})" for n, (_, label) in enumerate(rules)]
    if chosen < 0:
        number = _nearest_box(moment, boxes)
        reason = f"no box holds the frame; the nearest is {titles[number]}"
        return [reason, *box_reasons(moment, boxes[number], False)]
    holding = [number for number, box in boxes.items() if in_box(box, moment.values)]
    # A box after the first that holds the frame without hysteresis cannot have won.
    last = min(holding, default=len(boxes))
    number = _fired_box(moment, {n: boxes[n] for n in boxes if rules[n][1] == chosen and n <= last})
    later = [titles[n] for n in holding if n > number]
    lines = [f"{titles[number]} is the first that holds the frame"]
    lines += box_reasons(moment, boxes[number], True)
    return lines + [f"it comes before {', '.join(later)}"] * bool(later)


def _not_near(moment: Moment, unit: p.Voter) -> dict[int, str]:
    """For each class that cannot win, the first input that rules it out."""
    found: dict[int, str] = {}
    for (number, name), windows in unit.near.items():
        code = moment.values[name]
        nearest = min(windows, key=lambda own: max(own.low - code, code - own.high))
        if number not in found and not nearest.low <= code <= nearest.high:
            reason = ", ".join(box_reasons(moment, {name: nearest}, False))
            found[number] = f"{unit.classes[number]}: {reason.strip()}"
    return found


def _votes(moment: Moment, name: str, unit: p.Voter) -> list[str]:
    chosen = moment.values[name]
    if not in_box(unit.known, moment.values):
        return ["the frame is outside its `known` ranges", *box_reasons(moment, unit.known, False)]
    misses = _not_near(moment, unit)
    if chosen < 0:
        return ["the frame is not `near` any class", *misses.values()]
    parts = {"the bias": unit.bias}
    for source in unit.steps:
        parts[_input(moment, source)] = input_votes(unit, source, moment.values[source])
    for number, (box, votes) in enumerate(unit.boxes, 1):
        if in_box(box, moment.values):
            parts[f"box {number}"] = votes
    scores = np.sum(list(parts.values()), axis=0)
    ranking = [n for n in np.argsort(-scores, kind="stable").tolist() if n not in misses]
    if len(ranking) == 1:
        return ["it is the only class" + " that the frame is `near`" * bool(misses)]
    rival = next(number for number in ranking if number != chosen)
    lead = int(scores[chosen] - scores[rival])
    reason = f"it leads {unit.classes[rival]} by {lead:,} votes"
    if not lead:
        reason = f"it ties with {unit.classes[rival]}, and is listed first"
    leads = {part: int(votes[chosen] - votes[rival]) for part, votes in parts.items()}
    largest = sorted((part for part in leads if leads[part]), key=lambda part: -abs(leads[part]))
    shares = [f"{leads[part]:+,} from {part}" for part in largest[:_MOST_REASONS]]
    if rest := largest[_MOST_REASONS:]:
        shares.append(f"{sum(leads[part] for part in rest):+,} from {len(rest)} more")
    totals = ", ".join(f"{unit.classes[number]} {scores[number]:,}" for number in ranking)
    return [reason, f"votes: {totals}"] + [f"the lead: {', '.join(shares)}"] * bool(shares)


def _winner(moment: Moment, name: str, unit: p.Network) -> list[str]:
    window = f"{moment.plan.timing.duration_ms(unit.window_frames):g} ms window"
    chosen = moment.values[name]
    if chosen < 0:
        reason = f"it has no winner: its first {window} is not over, or no neuron led in the last"
    else:
        reason = f"the neuron `{unit.classes[chosen]}` spiked most in the last {window}"
    levels = [n.name for n in unit.nodes if isinstance(n, p.Train) and n.kind == "level"]
    return [reason, *(f"{level} is {_TRUTHS[moment.truth(level)]}" for level in levels)]


def _output(moment: Moment, output: p.Output) -> Iterator[str]:
    when = moment.plan.config.outputs[output.name].when
    head = f"{output.name} is {answer(moment, output.name)}"
    if pin := pin_level(moment, output):
        head += f" ({pin})"
    if held_safe_because(moment, output):
        reason, *details = overrides(moment, output)
    else:
        is_true, names = moment.is_true(output.when), output.when.names
        reason = f"`{when}` is {_TRUTHS[is_true]}"
        if moment.timers[output.name].latched and moment.values[output.name] and not is_true:
            reason = f"it is latched, although `{when}` is now false"
        operands = ", ".join(f"{name} is {_TRUTHS[moment.truth(name)]}" for name in names)
        details = [operands] if len(names) > 1 else []
        details += overrides(moment, output)
    yield f"{head}: {reason}"
    yield from indented(details)
