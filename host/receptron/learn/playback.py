"""Plays whole recordings through the host model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..config import Config
from ..frames import Framer
from ..model import Model
from ..plan import Plan
from ..plan.scale import Floats
from ..quantise import quantise
from ..quantise.input_keys import kind_of
from ..trace import Trace, concatenate
from .arrays import Ints


@dataclass(frozen=True)
class Playback:
    values: Mapping[str, Floats]  # by input
    file_starts: Sequence[int] = field(default_factory=list)  # after the first

    def plan(self, config: Config, classifier: str | None = None) -> Plan:
        """The inputs and at most one classifier. The rest may name classes yet to be fitted."""
        kept = {name: entry for name, entry in config.classifiers.items() if name == classifier}
        rest: dict[str, object] = {"receptrons": {}, "spiking": {}, "outputs": {}, "capture": None}
        rest["inputs"] = {
            n: e.model_copy(update={"reset": None}) if e.reset else e
            for n, e in config.inputs.items()
        }
        measured = (n for n, e in config.inputs.items() if kind_of(e) in ("derived", "pulse"))
        given = [name for name in measured if name in self.values]
        return quantise(config.model_copy(update=rest | {"classifiers": kept}), given)

    def trace(self, plan: Plan, columns: Sequence[str]) -> Trace:
        """Each file starts afresh, so that no window reaches from one into the next."""
        absent = np.full(len(next(iter(self.values.values()))), np.nan)
        values = {
            name: self.values.get(name, absent)
            for name in plan.inputs
            if name not in plan.config.settings
        }
        files = np.split(Framer(plan).frames(values), self.file_starts)
        return concatenate([Model(plan).run(frames, columns) for frames in files], columns)

    def answers(self, config: Config, classifier: str) -> Ints:
        """The number of each row's class, or -1 for unknown."""
        return self.trace(self.plan(config, classifier), [classifier])[classifier]
