# The root mean square of each window, about its mean.
from ..layout import Window
from ..viper import const, inline, ptr32, step
from .window import mean_256, measure

RECORD = Window.SPEC

_SUM = const(Window.OWN)
_SQUARES = const(Window.OWN + 1)  # their sum, below 2 ** 29
_CARRIES = const(Window.OWN + 2)  # and how many times it has passed that


@inline
def _begin(r: ptr32) -> None:
    r[_SUM] = r[_SQUARES] = r[_CARRIES] = 0


@inline
def _add(r: ptr32, i: int) -> None:
    r[_SUM] = i + r[_SUM]
    i = i * i + r[_SQUARES]
    if i >> 29:
        i -= 1 << 29
        r[_CARRIES] += 1
    r[_SQUARES] = i


@inline
def _figure(r: ptr32) -> int:
    size = r[Window.SIZE]
    mean = mean_256(r[_SUM], size)
    fraction = mean & 255
    mean >>= 8
    # The sum of the squares is whole * size + rest, which no one word can hold.
    whole = (1 << 29) // size
    rest = ((1 << 29) - whole * size) * r[_CARRIES] + r[_SQUARES]
    whole = whole * r[_CARRIES] + rest // size - mean * mean
    rest = rest % size - 2 * mean * (r[_SUM] - mean * size)
    rest_256 = mean_256(rest, size)
    variance_256 = (whole << 8) + rest_256 - (fraction * fraction >> 8)
    root = 0
    bit = 1 << 14
    while bit:
        i = root + bit
        if not variance_256 - i * i >> 31:
            root = i
        bit >>= 1
    return root << 4


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)
