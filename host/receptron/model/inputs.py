"""From a frame to each input's code, through its stages."""

import numpy as np

from ..plan import Plan
from ..plan.stage import Codes


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stages = {
            name: [(stage.source, stage.simulator()) for stage in input_.stages]
            for name, input_ in plan.inputs.items()
        }

    def __call__(self, frames: Codes) -> tuple[dict[str, Codes], dict[str, Codes]]:
        """By input: the slots as they came, and the codes that are worked out from them."""
        rows = np.ascontiguousarray(frames.T, np.uint16)
        raw = {input_.name: row for input_, row in zip(self._plan.frame_inputs, rows, strict=True)}
        codes = dict(raw)
        for name, stages in self._stages.items():
            for source, simulate in stages:
                codes[name] = simulate(codes[source.name if source else name])
        return raw, codes
