"""Says why each unit and output is as it is in one frame.

The answers are the board's or the model's own. This only finds the reasons for them.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from receptron_fw.program import MISSING

from .. import plan as p
from ..config.expression import TruthTable
from ..errors import UserError, suggest
from .distances import Placing
from .holds import (
    answer,
    fault,
    held_safe_because,
    holds,
    holds_true,
    invalid_because,
    pin_level,
    reading,
    unit_sources,
)
from .moment import Moment

_MOST_REASONS = 5
_TRUTHS = ("false", "true", "unknown")


def explain(moment: Moment, only: Sequence[str] = ()) -> Iterator[str]:
    """Lines of text. `only` names units or outputs, which come with all that they use."""
    plan = moment.plan
    for name in only:
        if name not in plan.decisions:
            raise UserError(f"'{name}' is not a unit or an output; {suggest(name, plan.decisions)}")
    shown = _with_sources(plan, only) if only else {*plan.inputs, *plan.decisions}
    names = [name for name in plan.decisions if name in shown]
    sections = {
        "Inputs": [_input(moment, name) for name in plan.config.inputs if name in shown],
        "Units": [
            line
            for name in names
            if name not in plan.config.outputs
            for line in _unit(moment, name)
        ],
        "Outputs": [line for o in plan.outputs if o.name in shown for line in _output(moment, o)],
    }
    yield moment.title
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *_indented(lines))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _with_sources(plan: p.Plan, names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in found:
            continue
        found.add(name)
        pending.append(name.partition(".")[0])
        if signal := plan.signals.get(name):
            pending += [
                *signal.depends_on,
                *(signal.table.names if isinstance(signal, p.Gate) else ()),
            ]
        if name in plan.classifiers:
            pending += unit_sources(plan, name)
        if name in plan.networks:
            pending += plan.config.spiking[name].inputs
        if name in plan.config.inputs and (source := plan.config.inputs[name].source):
            pending.append(source)
        for output in (each for each in plan.outputs if each.name == name):
            pending += [*output.when.names, *(output.reset.names if output.reset else ())]
    return found


def _input(moment: Moment, name: str) -> str:
    code = moment.values[name]
    if code == MISSING:
        return f"{name} has a fault: {fault(moment, name)}"
    return f"{name} = {reading(moment.plan.inputs[name], code)}"


def _unit(moment: Moment, name: str) -> Iterator[str]:
    plan = moment.plan
    unit = plan.classifiers.get(name) or plan.networks.get(name) or plan.signals[name]
    if because := invalid_because(moment, unit_sources(plan, name)):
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
    yield from _indented(details)


def _firing(placings: dict[int, Placing]) -> int:
    """Of boxes of which one is known to be on: the first that holds the frame, if only just."""
    return min(placings, key=lambda n: (not placings[n].inside, not placings[n].near))


def _nearest(placings: dict[int, Placing]) -> int:
    return min(placings, key=lambda number: placings[number].distance)


def _boxes(moment: Moment, unit: p.AnyBox, fired: bool) -> list[str]:
    placings = {number: Placing(moment, box) for number, box in enumerate(unit.boxes, 1)}
    number = _firing(placings) if fired else _nearest(placings)
    if len(placings) == 1:
        reason = "its box fired" if fired else "the frame misses its box"
    elif fired:
        reason = f"box {number} of {len(placings)} fired"
        if others := [str(n) for n, each in placings.items() if each.inside and n != number]:
            reason += f" (also {', '.join(others)})"
    else:
        reason = f"none of its {len(placings)} boxes holds the frame; the nearest is box {number}"
    return [reason, *placings[number].reasons(fired)]


def _operands(moment: Moment, table: TruthTable) -> str:
    return ", ".join(f"{name} is {_TRUTHS[moment.truth(name)]}" for name in table.names)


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
    for operand in unit.table.names:
        line = f"{operand.removeprefix(f'{name}/')} is {_TRUTHS[moment.truth(operand)]}"
        window = moment.plan.signals[operand]
        if operand.startswith(f"{name}/") and isinstance(window, p.AnyBox):
            reasons = Placing(moment, window.boxes[0]).reasons(moment.truth(operand) == 1)
            line = ": ".join(filter(None, [line, "; ".join(reasons)]))
        lines.append(line)
    return lines


def _sum(moment: Moment, name: str, unit: p.Threshold) -> list[str]:
    entry = moment.plan.config.receptrons[name]
    low, high = entry.thresholds or (entry.threshold or 0, math.inf)
    total = moment.values[f"{name}.sum"]
    s = total / unit.per_unit
    if total <= unit.above:
        where = f"is {max(0, low - s):.4g} too low"
    elif total > unit.up_to:
        where = f"is {max(0, s - high):.4g} too high"
    else:
        margin = min(s - low, high - s)
        where = f"is {margin:.4g} from switching off" if math.isfinite(margin) else "always fires"
    terms = (
        f"{source} adds {int(term(np.array([moment.values[source]]))[0]) / unit.per_unit:.5g}"
        for source, term in unit.terms.items()
    )
    return [f"S = {s:.5g} {where}; it fires when {low:g} < S <= {high:g}", ", ".join(terms)]


def _rules(moment: Moment, name: str, unit: p.RuleList) -> list[str]:
    boxes, chosen = moment.plan.ordered_boxes(unit), moment.values[name]
    if not boxes:
        return ["it has not been taught yet; use `receptron teach`"]
    placings = {number: Placing(moment, box) for number, (box, _) in enumerate(boxes)}

    def called(number: int) -> str:
        taught = number - len(unit.rules)
        what = f"rule {number + 1}" if taught < 0 else f"taught box {taught + 1}"
        return f"{what} ({unit.classes[boxes[number][1]]})"

    if chosen < 0:
        number = _nearest(placings)
        reason = f"no box holds the frame; the nearest is {called(number)}"
        return [reason, *placings[number].reasons(False)]
    # No box after the first that holds the frame outright can be the one.
    last = next((n for n, each in placings.items() if each.inside), len(boxes))
    number = _firing(
        {n: each for n, each in placings.items() if boxes[n][1] == chosen and n <= last}
    )
    later = [called(n) for n, each in placings.items() if n > number and each.inside]
    lines = [f"{called(number)} is the first that holds the frame", *placings[number].reasons(True)]
    return lines + [f"it comes before {', '.join(later)}"] * bool(later)


def _votes(moment: Moment, name: str, unit: p.Voter) -> list[str]:
    chosen = moment.values[name]
    if chosen < 0:
        return ["the frame is outside what it knows", *Placing(moment, unit.known).reasons(False)]
    parts = {"the bias": unit.bias}
    for source, (edges, rows) in unit.steps.items():
        code = moment.values[source]
        called = f"{source} = {reading(moment.plan.inputs[source], code)}"
        parts[called] = rows[np.searchsorted(edges, code, side="right")]
    for number, (box, votes) in enumerate(unit.boxes, 1):
        if Placing(moment, box).inside:
            parts[f"box {number}"] = votes
    scores = np.sum(list(parts.values()), axis=0)
    ranking = np.argsort(-scores, kind="stable").tolist()
    if len(ranking) == 1:
        return ["it is the only class"]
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
        reason, *details = holds(moment, output)
    else:
        reason = f"`{when}` is {_TRUTHS[holds_true(moment, output.when)]}"
        if output.latch and moment.values[output.name] and not holds_true(moment, output.when):
            reason = f"it is latched, although `{when}` is now false"
        details = [_operands(moment, output.when)] * (len(output.when.names) > 1)
        details += holds(moment, output)
    yield f"{head}: {reason}"
    yield from _indented(details)
