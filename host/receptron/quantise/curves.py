"""Fits straight integer segments to a function of the 4,096 codes."""

import numpy as np

from ..plan import Curve, Ints
from ..plan.scale import Floats

_MOST_SEGMENTS = 255


def fit_curve(exact: Floats) -> Curve:
    """Within 1/32768 of the function's span, unless it is too wild. Both ends are exact."""
    target = np.rint(exact).astype(np.int64)
    tolerance = max(1, int(np.ptp(target)) >> 15)
    while True:
        segments = _segments(target, tolerance)
        if len(segments) <= _MOST_SEGMENTS:
            return Curve(*np.array(segments, np.int64).T)
        tolerance *= 2


def _segments(target: Ints, tolerance: int) -> list[tuple[int, int, int]]:
    top = len(target) - 1
    steps = np.arange(len(target))

    def slope_256(first: int, length: int) -> int:
        # Rounded toward zero, so that a segment never overshoots its far end.
        return int((target[first + length - 1] - target[first]) * 256 / max(1, length - 1))

    def fits(first: int, length: int) -> bool:
        line = target[first] + (steps[:length] * slope_256(first, length) >> 8)
        return bool(np.abs(line - target[first : first + length]).max() <= tolerance)

    segments: list[tuple[int, int, int]] = []
    first, length = 0, top
    while first < top and len(segments) <= _MOST_SEGMENTS:
        length = min(length + length // 4 + 1, top - first)
        while length < top - first and fits(first, min(2 * length, top - first)):
            length = min(2 * length, top - first)
        while not fits(first, length):
            length = length * 3 // 4
        segments.append((first, int(target[first]), slope_256(first, length)))
        first += length
    return [*segments, (top, int(target[top]), 0)]
