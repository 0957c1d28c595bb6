"""The mean of each window."""

from ...plan import Ints
from ..window import Measure, Memory, mean_256


class Mean(Measure):
    cycles = 1827
    is_level = True

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return mean_256(windows)


MEASURE = Mean
