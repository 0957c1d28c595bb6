"""The short way in: load a config, and decide on arrays of values."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import config
from .errors import UserError, suggest
from .frames import Framer
from .model import Model
from .plan import Plan
from .quantise import quantise
from .trace import Trace


def load(path: str | Path) -> Plan:
    """Read and check a config file. Raises ConfigError with the key and the mend."""
    return quantise(config.load(path))


def loads(text: str) -> Plan:
    return quantise(config.parse(text))


def decide(plan: Plan, values: Mapping[str, ArrayLike], hold_ms: float = 0) -> Trace:
    """What a board would decide on these values, by input and in each input's unit.

    Each row is one frame, or lasts `hold_ms`; the result has the last frame of each row, by name.
    A unit is 0 or 1, or the number of one of `plan.classes(name)`, and -1 for unknown.
    """
    names = [each.name for each in plan.frame_inputs if each.name in plan.config.inputs]
    for name in names:
        if name not in values:
            raise UserError(f"there are no values for the input '{name}'; {suggest(name, values)}")
    columns = {name: np.atleast_1d(np.asarray(values[name], np.float64)) for name in names}
    if len({column.shape for column in columns.values()}) > 1 or columns[names[0]].ndim > 1:
        raise UserError("each input needs a one-dimensional array, all of the same length")
    hold_frames = max(1, plan.timing.frames(hold_ms))
    trace = Model(plan).run(Framer(plan).frames(columns, hold_frames))
    return {name: column[hold_frames - 1 :: hold_frames] for name, column in trace.items()}
