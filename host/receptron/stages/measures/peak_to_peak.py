"""The greatest value of each window, less its least."""

import numpy as np

from ...plan import Ints
from ...plan.stage import Cycles
from ..window import Measure, Memory


class PeakToPeak(Measure):
    cycles = Cycles(frame=55, run=158, end=133)

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return np.asarray(256 * np.ptp(windows, axis=1))


MEASURE = PeakToPeak
