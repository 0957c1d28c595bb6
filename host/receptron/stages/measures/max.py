"""The greatest value of each window."""

import numpy as np

from ...plan import Ints
from ...plan.stage import Cycles
from ..window import Measure, Memory


class Max(Measure):
    cycles = Cycles(frame=42, run=159, end=157)
    is_level = True

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return np.asarray(256 * windows.max(axis=1))


MEASURE = Max
