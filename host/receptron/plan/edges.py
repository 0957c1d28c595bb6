"""Between the edges of a window, in an input's unit, and its first and last code.

An edge becomes the nearest code, except at the ends of a range. A stopped shaft or a broken wire
reads exactly the end, so a window has the end's code only if it has the value that the code stands
for: the end itself or, where readings saturate, everything beyond it.
"""

import math

from receptron_fw.layout import TOP_CODE

from .scale import Scale

Interval = tuple[float, float]

_EMPTY = (1, 0)


def to_codes(scale: Scale, low: float, high: float) -> tuple[int, int]:
    """The first and last code of a window. If it has none, the first is the greater."""
    if low == math.inf or high == -math.inf:
        return _EMPTY
    first, last = scale.window(low, high)
    unclipped = sorted(scale.nearest([low, high]).tolist())
    (first_code, first_value), (last_code, last_value) = _ends(scale)
    sign = -1 if scale.falls else 1
    start, stop = sorted([sign * low, sign * high])
    if (unclipped[1] < 0 and math.isfinite(first_value)) or (
        unclipped[0] > TOP_CODE and math.isfinite(last_value)
    ):
        return _EMPTY
    if first == first_code and start > sign * first_value:
        first, last = first + 1, max(last, first + 1)
    if last == last_code and stop < sign * last_value:
        first, last = min(first, last - 1), last - 1
    return first, last


def to_values(scale: Scale, first: int, last: int) -> list[float]:
    """The shortest `[low, high]` that `to_codes` turns into these codes."""
    if first > last:
        return [math.inf, math.inf]
    (first_code, first_value), (last_code, last_value) = _ends(scale)
    return sorted(
        [
            first_value if first == first_code else scale.digits(first),
            last_value if last == last_code else scale.digits(last),
        ]
    )


def _ends(scale: Scale) -> list[tuple[int, float]]:
    """The first and last code of the range, each with the value that it stands for."""
    first, last = scale.window(*scale.limits)
    return [
        (first, -math.inf if scale.saturates_below else scale.values[0]),
        (last, math.inf if scale.saturates_above else scale.values[-1]),
    ]
