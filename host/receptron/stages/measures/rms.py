"""The root mean square of each window, about its mean."""

import numpy as np

from ...plan import Ints, Timing
from ...plan.edges import Interval
from ...plan.stage import Cycles
from ..window import Measure, Memory, mean_256


class Rms(Measure):
    cycles = Cycles(frame=58, run=157, end=1363)

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        whole, fraction = np.divmod(mean_256(windows), 256)
        variance_256 = mean_256((windows - whole[:, None]) ** 2) - (fraction**2 >> 8)
        return np.asarray(16 * np.sqrt(np.maximum(variance_256, 0)).astype(np.int64))

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 0, (high - low) / 2


MEASURE = Rms
