"""What a name in a plan is made of: the names that it uses, and its boxes."""

import math
from collections.abc import Iterable, Iterator, Sequence

from ..errors import UserError, suggest
from . import AnyBox, Box, Gate, Invalid, Plan, Voter


def fault_sources(plan: Plan, unit: str) -> frozenset[str]:
    """A unit is unknown while one of these inputs has a fault, or networks has no winner."""
    if classifier := plan.classifiers.get(unit):
        return frozenset(classifier.known if isinstance(classifier, Voter) else classifier.inputs)
    return (plan.networks.get(unit) or plan.signals[unit]).depends_on


def dependencies(plan: Plan, names: Iterable[str], *, with_sources: bool) -> set[str]:
    """These names and all that they use. `with_sources` goes on from a derived input to its own."""
    found, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += _used_directly(plan, name)
            if with_sources and name in plan.config.inputs:
                pending += plan.config.sources_of(name)
            if with_sources and name in plan.inputs:  # and its settings
                pending += [source.name for source in plan.inputs[name].sources]
    return found


def _used_directly(plan: Plan, name: str) -> Iterator[str]:
    yield name.partition(".")[0]  # `colour.red` uses `colour`
    if name in plan.signals or name in plan.classifiers:
        yield from fault_sources(plan, name)
    match plan.signals.get(name):
        case Gate(table=table):
            yield from table.names
        case Invalid(of=sources):
            yield from sources
    if name in plan.networks:
        yield from plan.config.spiking[name].inputs
    for output in plan.outputs:
        if output.name == name:
            yield from output.names


def receptron_boxes(plan: Plan, name: str) -> dict[str, Box]:
    """Its boxes as "box 1" and so on, or its windows by their names."""
    if isinstance(signal := plan.signals[name], AnyBox):
        return {f"box {number}": box for number, box in enumerate(signal.boxes, 1)}
    windows = {w: plan.signals[f"{name}/{w}"] for w in plan.config.receptrons[name].windows or ()}
    return {w: signal.boxes[0] for w, signal in windows.items() if isinstance(signal, AnyBox)}


def thresholds(plan: Plan, name: str, held: bool = False) -> tuple[float, float]:
    """A weighted receptron fires, or is held on, when the first < S <= the second."""
    entry = plan.config.receptrons[name]
    low, high = entry.thresholds or (entry.threshold or 0, math.inf)
    slack = entry.hysteresis if held and isinstance(entry.hysteresis, int | float) else 0
    return low - slack, high + slack


def check_names(plan: Plan, units: Iterable[str] = (), inputs: Sequence[str] = ()) -> None:
    for name in units:
        if name not in plan.decisions:
            raise UserError(f"'{name}' is not a unit or an output; {suggest(name, plan.decisions)}")
    for name in inputs:
        if name not in plan.config.inputs:
            raise UserError(f"'{name}' is not an input; {suggest(name, plan.config.inputs)}")
        if inputs.count(name) > 1:
            raise UserError(f"the input '{name}' is named twice; remove one")
