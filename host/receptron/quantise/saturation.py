"""Which ends of a pulse or derived input's range its true value can pass."""

import math
from dataclasses import replace

from receptron_fw.program import TOP_CODE

from ..config import schema
from ..plan import Input, Measure, Timing
from ..plan.edges import Interval
from ..plan.scale import Scale


def with_saturation(scale: Scale, reach: Interval) -> Scale:
    least, most = scale.nearest(reach).tolist()
    return replace(scale, saturates_below=least < 0, saturates_above=most > TOP_CODE)


def reach_of(
    measure: Measure, source: Input | None, entry: schema.Input | None, timing: Timing
) -> Interval:
    """The least and greatest true value of a measure. `entry` is its source's."""
    if source is None or entry is None:
        return 0, math.inf
    least, most = source.scale.limits
    low, high = entry.valid or (-math.inf, math.inf)
    low = low if source.scale.saturates_below else max(low, least)
    high = high if source.scale.saturates_above else min(high, most)
    if measure.kind == "mean":
        return low, high
    if measure.kind == "rate":
        # The first figure compares the two halves of one window.
        steepest = (high - low) * timing.rate_hz / (measure.window_frames / 2)
        return -steepest, steepest
    return 0, (high - low) / (2 if measure.kind == "rms" else 1)
