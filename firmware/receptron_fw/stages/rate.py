# The change from one window's mean to the next. The first window compares its own halves.
from ..layout import Window
from ..viper import const, inline, ptr32, step
from .window import mean_256, measure

RECORD = Window.SPEC

_SUM = const(Window.OWN)
_LAST = const(Window.OWN + 1)  # the last window's mean, or the sum of this one's first half
_HAS_LAST = const(Window.OWN + 2)
_HALF_LEFT = const(Window.OWN + 3)  # frames


@inline
def _begin(r: ptr32) -> None:
    r[_SUM] = 0
    if not r[_HAS_LAST]:
        r[_HALF_LEFT] = r[Window.SIZE] >> 1


@inline
def _add(r: ptr32, i: int) -> None:
    r[_SUM] = i + r[_SUM]
    if r[_HALF_LEFT]:
        r[_HALF_LEFT] = r[_HALF_LEFT] - 1
        r[_LAST] = i + r[_LAST]


@inline
def _figure(r: ptr32) -> int:
    mean = mean_256(r[_SUM], r[Window.SIZE])
    if r[_HAS_LAST]:
        change = mean - r[_LAST]
    else:
        half = mean_256(r[_LAST], r[Window.SIZE] >> 1)
        change = 4 * (mean - half)
    r[_LAST] = mean
    r[_HAS_LAST] = 1
    return change


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)
