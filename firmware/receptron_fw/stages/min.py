# The least value of each window.
from ..layout import TOP_CODE, Window
from ..viper import const, inline, ptr32, step
from .window import measure

RECORD = Window.SPEC

_LEAST = const(Window.OWN)


@inline
def _begin(r: ptr32) -> None:
    r[_LEAST] = TOP_CODE


@inline
def _add(r: ptr32, i: int) -> None:
    if i - r[_LEAST] >> 31:
        r[_LEAST] = i


@inline
def _figure(r: ptr32) -> int:
    return r[_LEAST] << 8


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)
