# The greatest value of each window.
from ..layout import TOP_CODE, Window
from ..viper import const, micropython, ptr16, ptr32
from .window import finish, restart

RECORD = Window.SPEC

_MOST = const(Window.OWN)


@micropython.viper
def run(address: int) -> object:
    window = ptr32(address)
    while window[Window.NEXT]:
        code = ptr16(window[Window.CODE])[0]
        if code < window[Window.LOWEST] or code > window[Window.HIGHEST]:
            restart(address)
        else:
            value = ptr16(window[Window.VALUE])[0] & TOP_CODE
            if value > window[_MOST] or not window[Window.SEEN]:
                window[_MOST] = value
            window[Window.SEEN] += 1
            if window[Window.SEEN] >= window[Window.SIZE]:
                finish(address, window[_MOST] << 8)
        address = window[Window.NEXT]
        window = ptr32(address)
