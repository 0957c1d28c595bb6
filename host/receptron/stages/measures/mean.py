"""The mean of each window."""

from ...plan import Ints
from ...plan.stage import Cycles
from ..window import Measure, Memory, mean_256


class Mean(Measure):
    cycles = Cycles(frame=38, run=158, end=248)
    is_level = True

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return mean_256(windows)


MEASURE = Mean
