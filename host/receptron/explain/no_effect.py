"""Finds the keys of a config that are allowed but change nothing, which is usually a mistake."""

from collections.abc import Iterator, Sequence

import numpy as np

from receptron_fw.layout import TOP_CODE

from .. import plan as p
from ..config import schema
from ..model.boxes import has_hysteresis
from ..plan.dependencies import dependencies, receptron_boxes
from ..plan.edges import to_codes

Finding = tuple[str, str]
"""A key, and why it has no effect."""


def keys_without_effect(plan: p.Plan) -> list[str]:
    """A note for each, which starts with the key."""
    sections = {
        "inputs": _input,
        "receptrons": _receptron,
        "classifiers": _classifier,
        "spiking": _network,
        "outputs": _output,
    }
    read = {input_.reading.sensor for input_ in plan.inputs.values() if input_.reading}
    used = dependencies(plan, [*plan.config.inputs, *plan.decisions], with_sources=True)
    unused = [
        f"sensors.{n} has no effect: no input reads it" for n in plan.sensors if n not in read
    ]
    unused += [
        f"settings.{n} has no effect: nothing uses it"
        for n in plan.config.settings
        if n not in used
    ]
    return unused + [
        f"{section}.{name}.{key} has no effect: {reason}"
        for section, find in sections.items()
        for name in getattr(plan.config, section)
        for key, reason in find(plan, name)
    ]


def edges_at_saturation(plan: p.Plan) -> list[str]:
    """A note for each unit that a reading beyond its input's range would switch off."""
    found = {
        (owner, name)
        for owner, box in plan.boxes()
        for name, window in box.items()
        for scale in [plan.inputs[name].scale]
        if (
            scale.saturates_above
            and window.high == scale.codes[-1] - 1 < plan.inputs[name].valid[1]
        )
        or (scale.saturates_below and window.low == 1 > plan.inputs[name].valid[0])
    }
    return [
        f"{owner} leaves out readings of {name} at and beyond the end of its range; "
        "to include them, write inf or -inf for that edge"
        for owner, name in sorted(found)
    ]


def _input(plan: p.Plan, name: str) -> Iterator[Finding]:
    input_, entry = plan.inputs[name], plan.config.inputs[name]
    if entry.valid and input_.valid == input_.scale.window(*input_.scale.limits):
        yield "valid", "it excludes no reading, so nothing is a fault; narrow it"
    if 0 < (entry.stuck_within or 0) <= input_.scale.mean_step / 2 and input_.kind != "analog":
        yield "stuck_within", f"it rounds to 0 for {_steps(input_)}; raise it"
    if entry.fault_delay_ms and input_.valid == (0, TOP_CODE) and len(input_.stages) == 1:
        yield "fault_delay_ms", "no reading is a fault; add `valid`"
    if not entry.hysteresis:
        return
    boxes = [
        box
        for unit, receptron in plan.config.receptrons.items()
        if not _has_own_hysteresis(receptron, name)
        for box in receptron_boxes(plan, unit).values()
    ]
    lists = [c for c in plan.classifiers.values() if isinstance(c, p.RuleList)]
    boxes += [box for c in lists for box, _ in c.rules]
    if any(c.teachable and name in c.inputs for c in lists):
        works = input_.hysteresis_codes or _has_hysteresis(boxes, name)
        reason = "" if works else f"it rounds to 0 for {_steps(input_)}; raise it"
    else:
        reason = _why_no_hysteresis(boxes, [input_])
    if reason:
        yield "hysteresis", reason


def _has_own_hysteresis(entry: schema.Receptron, name: str) -> bool:
    own = entry.hysteresis
    return name in own if isinstance(own, dict) else own is not None


def _has_hysteresis(boxes: Sequence[p.Box], name: str) -> bool:
    """An edge that is a setting is on the input "NAME - SETTING"."""
    return has_hysteresis(*(w for box in boxes for n, w in box.items() if n.split()[0] == name))


def _why_no_hysteresis(boxes: Sequence[p.Box], inputs: Sequence[p.Input]) -> str:
    if any(_has_hysteresis(boxes, input_.name) for input_ in inputs):
        return ""
    for input_ in inputs:
        windows = (box[input_.name] for box in boxes if input_.name in box)
        if any(w.low > input_.valid[0] + 1 or w.high < input_.valid[1] - 1 for w in windows):
            return f"it moves no edge of {_steps(input_)}"
    return (
        "no box, window or rule has an edge that it could move, and weights and votes ignore it; "
        "a weighted receptron takes a hysteresis of its own"
    )


def _steps(input_: p.Input) -> str:
    return f"'{input_.name}', whose steps are {input_.scale.mean_step:.3g}"


def _receptron(plan: p.Plan, name: str) -> Iterator[Finding]:
    entry, signal = plan.config.receptrons[name], plan.signals[name]
    boxes = list(receptron_boxes(plan, name).values())
    if isinstance(signal, p.Threshold):
        if entry.hysteresis and not signal.has_hysteresis:
            yield "hysteresis", "it is too small to change S; raise it"
    elif isinstance(entry.hysteresis, dict):
        for key, amount in entry.hysteresis.items():
            if amount and (reason := _why_no_hysteresis(boxes, [plan.inputs[key]])):
                yield f"hysteresis.{key}", reason
    elif entry.hysteresis and (reason := _why_no_hysteresis(boxes, [*plan.inputs.values()])):
        yield "hysteresis", reason
    if isinstance(signal, p.AnyBox):
        yield from _covered("boxes", boxes, plan)
    elif isinstance(signal, p.Gate):
        if entry.inputs and entry.truth_table is None:
            yield "inputs", "it only names the columns of a truth_table; remove it"
        for window in entry.windows or ():
            if f"{name}/{window}" not in signal.table.names:
                yield f"windows.{window}", "the receptron's logic does not use it"
    elif isinstance(signal, p.Threshold):
        terms = {n: curve(np.arange(TOP_CODE + 1)) for n, curve in signal.terms.items()}
        for key in (key for key, term in terms.items() if not term.any()):
            yield f"weights.{key}", "it adds nothing to S"
        least, most = signal.reach
        if not any(least <= edge < most for edge in (signal.above, signal.up_to)):
            span = f"{least / signal.per_unit:.4g} to {most / signal.per_unit:.4g}"
            key = "thresholds" if entry.thresholds else "threshold"
            yield key, f"S runs from {span}, so it never crosses the threshold"


def _covered(
    key: str, boxes: Sequence[p.Box], plan: p.Plan, earlier: Sequence[p.Box] = ()
) -> Iterator[Finding]:
    """The boxes that are empty, or that lie inside one that comes before them."""
    for number, box in enumerate(boxes):
        if any(w.low > w.high for w in box.values()):
            yield f"{key}[{number}]", "no valid reading is inside it"
        elif any(_contains(plan, outer, box) for outer in (*earlier, *boxes[:number])):
            yield f"{key}[{number}]", "it lies wholly inside an earlier box"


def _contains(plan: p.Plan, outer: p.Box, inner: p.Box) -> bool:
    for name, a in outer.items():
        b = inner.get(name) or p.Window(*plan.inputs[name].valid, *plan.inputs[name].valid)
        if a.low > b.low or a.high < b.high or a.held_low > b.held_low or a.held_high < b.held_high:
            return False
    return True


def _classifier(plan: p.Plan, name: str) -> Iterator[Finding]:
    unit, entry = plan.classifiers[name], plan.config.classifiers[name]
    for key, interval in entry.known.items():
        scale = plan.inputs[key].scale
        (low, high), (first, last) = to_codes(scale, *interval), scale.window(*scale.limits)
        if isinstance(unit, p.RuleList) and not unit.rules:
            yield f"known.{key}", "it limits rules and votes, and not taught boxes"
        elif low <= first and last <= high:
            yield f"known.{key}", "it covers the input's whole range"
    if isinstance(unit, p.Voter):
        yield from _votes(unit)
        return
    rules = [box for box, _ in unit.rules]
    yield from _covered("rules", rules, plan)
    yield from _covered("taught", [plan.taught_box(unit, t) for t in unit.taught], plan, rules)
    if any(_contains(plan, box, {}) for box in rules):
        for key in ("teach", "buttons"):
            if getattr(entry, key):
                yield key, "a rule already holds every reading, so nothing is left to teach"


def _votes(voter: p.Voter) -> Iterator[Finding]:
    same = "it gives every class the same votes"
    for number, (_, votes) in enumerate(voter.boxes):
        if not votes.any():
            yield f"boxes[{number}]", same
    for name, (edges, rows) in voter.steps.items():
        known = voter.known[name]
        if not rows.any():
            yield f"weights.{name}", same
        elif len(edges) and not ((known.low < edges) & (edges <= known.high)).any():
            yield f"weights.{name}.edges", "no known reading crosses any of them"


def _network(plan: p.Plan, name: str) -> Iterator[Finding]:
    entry, network = plan.config.spiking[name], plan.networks[name]
    trains = [node for node in network.nodes if isinstance(node, p.Train)]
    all_pulses = all(train.kind == "pulse" for train in trains)
    if "rates_hz" in entry.model_fields_set and entry.neurons and all_pulses:
        yield "rates_hz", "a pulse input's own edges are its spikes"
    for field in entry.fields:
        if all(synapse.field != field for synapse in entry.synapses):
            yield f"fields.{field}", "no synapse uses it"
    for number, synapse in enumerate(entry.synapses):
        if not round(synapse.weight * network.per_unit):
            yield f"synapses[{number}]", "its weight rounds to 0"


def _output(plan: p.Plan, name: str) -> Iterator[Finding]:
    entry = plan.config.outputs[name]
    if entry.active_low and entry.pin is None:
        yield "active_low", "the output has no pin"
