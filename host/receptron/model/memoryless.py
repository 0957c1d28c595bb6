"""The model as a function of codes alone, for questions about no frame in particular."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import plan as p
from ..trace import Trace
from . import Model


def without_memory(plan: p.Plan, names: Collection[str]) -> p.Plan:
    """Only these inputs, signals and classifiers, with no hysteresis, measures or timers."""
    kept = replace(plan, signals={}, classifiers={}, networks={}, outputs=[], counter_resets={})
    kept.inputs = {
        n: replace(input_, kind="analog", stages=())
        for n, input_ in plan.inputs.items()
        if n in names
    }
    for name, signal in plan.signals.items():
        if isinstance(signal, p.AnyBox):
            signal = replace(signal, boxes=[*map(_without_hysteresis, signal.boxes)])
        elif isinstance(signal, p.Threshold):
            signal = replace(signal, held_above=signal.above, held_up_to=signal.up_to)
        if name in names:
            kept.signals[name] = signal
    for name, unit in plan.classifiers.items():
        if isinstance(unit, p.RuleList):
            rules = [(_without_hysteresis(box), label) for box, label in plan.ordered_boxes(unit)]
            unit = replace(unit, rules=rules, taught=[])
        if name in names:
            kept.classifiers[name] = unit
    return kept


def _without_hysteresis(box: p.Box) -> p.Box:
    return {name: p.Window(w.low, w.high, w.low, w.high) for name, w in box.items()}


def evaluate(plan: p.Plan, codes: Mapping[str, ArrayLike], columns: Sequence[str]) -> Trace:
    """Runs a plan without memory. The codes are broadcast together, and give the result's shape."""
    shape = np.broadcast_shapes(*map(np.shape, codes.values()))
    frames = np.empty((len(plan.inputs), *shape), np.uint16)
    for number, name in enumerate(plan.inputs):
        frames[number] = codes[name]
    trace = Model(plan).run(frames.reshape(len(plan.inputs), -1).T, columns)
    return {name: column.reshape(shape) for name, column in trace.items()}
