"""From a frame to each input's code, through its stages."""

import numpy as np

from ..plan import Plan
from ..plan.stage import Codes
from ..stages import Debounce
from ..stages.counter import Count
from ..stages.spectra.analysis import Analysed, Analyser, analyses


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stages = {
            name: [(stage, stage.simulator()) for stage in input_.stages]
            for name, input_ in plan.inputs.items()
        }
        self.counts = {
            name: simulator
            for name, stages in self._stages.items()
            for _, simulator in stages
            if isinstance(simulator, Count)
        }
        self._readers = analyses(plan)
        self.analysers = {
            name: Analyser(next(iter(readers.values())).analysis, [*readers.values()])
            for name, readers in self._readers.items()
        }

    def __call__(self, frames: Codes) -> tuple[dict[str, Codes], dict[str, Codes]]:
        """By input: its slot, debounced if it is to be, and the codes that are worked out."""
        rows = np.ascontiguousarray(frames.T, np.uint16)
        raw = {input_.name: row for input_, row in zip(self._plan.frame_inputs, rows, strict=True)}
        codes = dict(raw)
        for name, stages in self._stages.items():
            for stage, simulate in stages:
                sources = [codes[source.name] for source in stage.sources]
                if not isinstance(stage, Analysed):
                    codes[name] = simulate(*sources or [codes[name]])
                    if isinstance(stage, Debounce):
                        raw[name] = codes[name]
                elif name not in codes:  # the first reader gets the others' codes too
                    found = self.analysers[stage.analysis.name](sources)
                    codes.update(zip(self._readers[stage.analysis.name], found, strict=True))
        return raw, codes
