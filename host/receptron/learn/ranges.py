"""How far beyond its training readings an input is trusted."""

import math

from ..plan.scale import Scale
from .arrays import Floats


def widened(values: Floats, spans: float = 0.5) -> tuple[float, float]:
    """The range of the values, with this much of its span added on each side."""
    low, high = float(values.min()), float(values.max())
    return low - (high - low) * spans, high + (high - low) * spans


def scale_for(values: Floats, spans: float = 0.5) -> Scale:
    """A scale over the widened range, rounded outward to ends that are easy to read."""
    low, high = widened(values, spans)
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
