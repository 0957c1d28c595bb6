"""The least value of each window."""

import numpy as np

from ...plan import Ints
from ...plan.stage import Cycles
from ..window import Measure, Memory


class Min(Measure):
    cycles = Cycles(frame=42, run=157, end=159)
    is_level = True

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return np.asarray(256 * windows.min(axis=1))


MEASURE = Min
