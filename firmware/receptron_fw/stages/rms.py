# The root mean square of each window, about its mean.
from ..layout import TOP_CODE, Window
from ..viper import const, micropython, ptr16, ptr32
from .window import finish, mean_256, restart

RECORD = Window.SPEC

_SUM = const(Window.OWN)
_MEAN_SQUARE = const(Window.OWN + 1)  # as much of it as has been moved out of _SQUARES
_SQUARES = const(Window.OWN + 2)


@micropython.viper
def run(address: int) -> object:
    window = ptr32(address)
    while window[Window.NEXT]:
        code = ptr16(window[Window.CODE])[0]
        if code < window[Window.LOWEST] or code > window[Window.HIGHEST]:
            restart(address)
        else:
            value = ptr16(window[Window.VALUE])[0] & TOP_CODE
            window[_SUM] += value
            window[_SQUARES] += value * value
            if window[_SQUARES] >> 29:
                window[_MEAN_SQUARE] += window[_SQUARES] // window[Window.SIZE]
                window[_SQUARES] %= window[Window.SIZE]
            window[Window.SEEN] += 1
            if window[Window.SEEN] >= window[Window.SIZE]:
                size = window[Window.SIZE]
                mean = int(mean_256(window[_SUM], size))
                fraction = mean & 255
                mean >>= 8
                whole = window[_SQUARES] // size
                rest = window[_SQUARES] - whole * size - 2 * mean * (window[_SUM] - mean * size)
                whole += window[_MEAN_SQUARE] - mean * mean
                variance_256 = (whole << 8) + int(mean_256(rest, size)) - (fraction * fraction >> 8)
                root = 0
                bit = 1 << 14
                while bit:
                    if (root + bit) * (root + bit) <= variance_256:
                        root += bit
                    bit >>= 1
                finish(address, root << 4)
                window[_SUM] = window[_MEAN_SQUARE] = window[_SQUARES] = 0
        address = window[Window.NEXT]
        window = ptr32(address)
