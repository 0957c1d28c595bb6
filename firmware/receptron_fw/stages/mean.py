# The mean of each window.
from ..layout import TOP_CODE, Window
from ..viper import const, micropython, ptr16, ptr32
from .window import finish, mean_256, restart

RECORD = Window.SPEC

_SUM = const(Window.OWN)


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
            window[Window.SEEN] += 1
            if window[Window.SEEN] >= window[Window.SIZE]:
                finish(address, mean_256(window[_SUM], window[Window.SIZE]))
                window[_SUM] = 0
        address = window[Window.NEXT]
        window = ptr32(address)
