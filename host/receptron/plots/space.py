"""A unit's answer as a function of its inputs alone, with no memory: what a region shows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import plan as p
from ..errors import UserError
from ..model.memoryless import evaluate, without_memory
from ..plan.dependencies import dependencies


class Space:
    """`name` is a receptron, a classifier, or an output, which stands for its `when`."""

    def __init__(self, plan: p.Plan, name: str) -> None:
        outputs = sorted(plan.outputs, key=lambda output: output.level)
        whens = {output.name: p.Gate(output.depends_on, output.when) for output in outputs}
        plan = replace(plan, signals=plan.signals | whens, outputs=[])
        used = dependencies(plan, [name], with_sources=False)
        if used & plan.networks.keys():
            raise UserError(
                f"{name} depends on spikes over time, so it has no region; "
                "choose another --unit, or plot --kind signals"
            )
        if any(output.late_names for output in outputs if output.name in used):
            raise UserError(
                f"{name} depends on what the outputs did before, so it has no region; "
                "choose another --unit, or plot --kind signals"
            )
        self.name, self.classes = name, plan.classes(name)
        self.answers = dict(enumerate(self.classes)) if self.classes else {1: name}
        """Those that have a region, and their labels."""
        self.valid = {input_.name: input_.valid for input_ in plan.inputs.values()}
        self._plan = plan = without_memory(plan, used)
        self.inputs, self.boxes = list(plan.inputs), [box for _, box in plan.boxes()]
        self.is_curved = any(isinstance(signal, p.Threshold) for signal in plan.signals.values())
        self.voters = [unit for unit in plan.classifiers.values() if isinstance(unit, p.Voter)]

    def edges(self, name: str) -> list[int]:
        """The codes of an input at which the answer may differ from that of the code below."""
        windows = [box[name] for box in self.boxes if name in box]
        found = {code for w in windows if w.low <= w.high for code in (w.low, w.high + 1)}
        steps = (voter.steps[name][0].tolist() for voter in self.voters if name in voter.steps)
        return sorted(found.union(*steps))

    def decide(self, codes: Mapping[str, ArrayLike]) -> NDArray[np.integer]:
        """The arrays are broadcast together, and the result has their shape."""
        return evaluate(self._plan, codes, [self.name])[self.name]
