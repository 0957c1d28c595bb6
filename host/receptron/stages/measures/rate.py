"""The change a second, from one window's mean to the next."""

import numpy as np

from ...plan import Input, Ints, Timing
from ...plan.edges import Interval
from ...plan.scale import Scale
from ...plan.stage import Cycles
from ..window import Measure, Memory, mean_256


class Rate(Measure):
    cycles = Cycles(frame=44, run=162, end=459)

    @classmethod
    def scaling(
        cls, key: str, frames: int, of: Input | None, scale: Scale, timing: Timing
    ) -> tuple[int, float, int]:
        frames += frames % 2  # the first window is split in halves
        _, per_unit, _ = super().scaling(key, frames, of, scale, timing)
        return frames, per_unit * (frames / timing.rate_hz), 0

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        means = mean_256(windows)
        changes = np.diff(means, prepend=memory.get("mean", 0))
        if "mean" not in memory:
            # The first half's centre is a quarter of a window from the whole window's.
            changes[0] = 4 * (means[0] - mean_256(windows[:1, : self.frames // 2])[0])
        memory["mean"] = int(means[-1])
        return changes

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        steepest = (high - low) * timing.rate_hz / (self.frames / 2)  # within the first window
        return -steepest, steepest


MEASURE = Rate
