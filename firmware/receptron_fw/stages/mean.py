# The mean of each window.
from ..layout import Window
from ..viper import const, inline, ptr32, step
from .window import mean_256, measure

RECORD = Window.SPEC

_SUM = const(Window.OWN)


@inline
def _begin(r: ptr32) -> None:
    r[_SUM] = 0


@inline
def _add(r: ptr32, i: int) -> None:
    r[_SUM] = i + r[_SUM]


@inline
def _figure(r: ptr32) -> int:
    return mean_256(r[_SUM], r[Window.SIZE])


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)
