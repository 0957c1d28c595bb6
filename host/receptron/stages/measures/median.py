"""The median of each window, which a few wild samples do not move."""

import numpy as np

from receptron_fw.layout import MAX_MEDIAN_FRAMES

from ...plan import Ints
from ...plan.stage import Cycles
from ..window import Measure, Memory


class Median(Measure):
    cycles = Cycles(frame=120, run=170, end=220)
    is_level = True
    most_frames = MAX_MEDIAN_FRAMES

    @property
    def heap_entries(self) -> int:
        return self.frames // 2 + 1

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        return np.asarray(256 * np.median(windows, axis=1), np.int64)


MEASURE = Median
