"""A unit's answer as a function of its inputs alone, with no memory: what a region shows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import plan as p
from ..errors import UserError
from ..model import Model


def _without_hysteresis(box: p.Box) -> p.Box:
    return {name: p.Window(w.low, w.high, w.low, w.high) for name, w in box.items()}


class Space:
    """`name` is a receptron, a classifier, or an output, which stands for its `when`."""

    def __init__(self, plan: p.Plan, name: str) -> None:
        self.name, self.classes = name, plan.classes(name)
        signals = plan.signals | {o.name: p.Gate(o.depends_on, o.when) for o in plan.outputs}
        self._plan = still = replace(plan, signals={}, classifiers={}, networks={}, outputs=[])
        used: set[str] = set()

        def include(part: str) -> None:
            if part in plan.networks:
                raise UserError(
                    f"{name} depends on spikes over time, so it has no region; "
                    "choose another --unit, or plot --kind signals"
                )
            if part in plan.inputs:
                used.add(part)
            if part in plan.classifiers:
                still.classifiers[part] = each = _still_classifier(plan, part)
                used.update(each.known if isinstance(each, p.Voter) else each.inputs)
            elif part in signals and part not in still.signals:
                signal = signals[part]
                for operand in _operands(signal):
                    if operand != part:
                        include(operand)
                if isinstance(signal, p.AnyBox):
                    signal = replace(signal, boxes=[*map(_without_hysteresis, signal.boxes)])
                still.signals[part] = signal

        include(name)
        still.inputs = {
            n: replace(each, kind="analog", measure=None, stuck_frames=0)
            for n, each in plan.inputs.items()
            if n in used
        }
        self._inputs, self.inputs = plan.inputs, list(still.inputs)
        self.boxes = [box for _, box in still.boxes()]
        self.is_curved = any(isinstance(each, p.Threshold) for each in still.signals.values())
        self.votes = any(isinstance(each, p.Voter) for each in still.classifiers.values())

    @property
    def answers(self) -> dict[int, str]:
        """Those that have a region, and what to call each."""
        return dict(enumerate(self.classes)) if self.classes else {1: self.name}

    def valid(self, name: str) -> tuple[int, int]:
        return self._inputs[name].valid

    def edges(self, name: str) -> list[int]:
        """Each code of an input at which the answer may jump from what it was a code below."""
        windows = [box[name] for box in self.boxes if name in box]
        found = {code for w in windows if w.low <= w.high for code in (w.low, w.high + 1)}
        for each in self._plan.classifiers.values():
            if isinstance(each, p.Voter) and name in each.steps:
                found.update(each.steps[name][0].tolist())
        return sorted(found)

    def decide(self, codes: Mapping[str, ArrayLike]) -> NDArray[np.integer]:
        """The arrays are broadcast together, and the result has their shape."""
        shape = np.broadcast_shapes(*map(np.shape, codes.values()))
        frames = np.empty((len(self.inputs), *shape), np.uint16)
        for number, name in enumerate(self.inputs):
            frames[number] = codes[name]
        trace = Model(self._plan).run(frames.reshape(len(self.inputs), -1).T, [self.name])
        return trace[self.name].reshape(shape)


def _operands(signal: p.Signal) -> Iterator[str]:
    yield from signal.depends_on
    match signal:
        case p.Gate(table=table):
            yield from table.names
        case p.Answer(owner=owner) | p.Spike(network=owner):
            yield owner
        case p.Invalid(of=sources):
            yield from sources


def _still_classifier(plan: p.Plan, name: str) -> p.Voter | p.RuleList:
    each = plan.classifiers[name]
    if isinstance(each, p.Voter):
        return each
    rules = [(_without_hysteresis(box), label) for box, label in plan.ordered_boxes(each)]
    return replace(each, rules=rules, taught=[])
