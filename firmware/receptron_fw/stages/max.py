# The greatest value of each window.
from ..layout import Window
from ..viper import const, inline, ptr32, step
from .window import measure

RECORD = Window.SPEC

_MOST = const(Window.OWN)


@inline
def _begin(r: ptr32) -> None:
    r[_MOST] = 0


@inline
def _add(r: ptr32, i: int) -> None:
    if r[_MOST] - i >> 31:
        r[_MOST] = i


@inline
def _figure(r: ptr32) -> int:
    return r[_MOST] << 8


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)
