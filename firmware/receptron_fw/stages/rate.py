# The change from one window's mean to the next. The first window compares its own halves.
from ..layout import TOP_CODE, Window
from ..viper import const, micropython, ptr16, ptr32
from .window import finish, mean_256, restart

RECORD = Window.SPEC

_SUM = const(Window.OWN)
_LAST = const(Window.OWN + 1)  # the last window's mean, or the sum of this one's first half
_HAS_LAST = const(Window.OWN + 2)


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
            if not window[_HAS_LAST] and window[Window.SEEN] < window[Window.SIZE] >> 1:
                window[_LAST] += value
            window[Window.SEEN] += 1
            if window[Window.SEEN] >= window[Window.SIZE]:
                mean = int(mean_256(window[_SUM], window[Window.SIZE]))
                if window[_HAS_LAST]:
                    finish(address, mean - window[_LAST])
                else:
                    half = int(mean_256(window[_LAST], window[Window.SIZE] >> 1))
                    finish(address, 4 * (mean - half))
                window[_SUM] = 0
                window[_LAST] = mean
                window[_HAS_LAST] = 1
        address = window[Window.NEXT]
        window = ptr32(address)
