"""How far beyond its training readings an input is trusted."""

import math

from ..plan.scale import Scale
from .arrays import Floats


def widened(values: Floats) -> tuple[float, float]:
    """The range of the values, with half its span added on each side."""
    low, high = float(values.min()), float(values.max())
    return low - (high - low) / 2, high + (high - low) / 2


def scale_for(values: Floats) -> Scale:
    """A scale over the widened range, rounded outward to ends that are easy to read."""
    low, high = widened(values)
    size = max(abs(low), abs(high), 1e-6)
    if high - low <= 1e-8 * size:
        # A constant, give or take rounding. It falls on a code, not on the line between two.
        low, high = low - max(size, 1), high + 3 * max(size, 1)
    decimals = 2 - math.floor(math.log10(high - low))
    step = 10.0**-decimals
    return Scale.linear(
        round(math.floor(low / step) * step, decimals),
        round(math.ceil(high / step) * step, decimals),
    )
