# Edges a frame, with PARAMETER fraction bits. It divides the edges by the frames that they spanned,
# which is finer than dividing by the window, and works when they are further apart than that.
from ..layout import MAX_FRAMES, STOPPED_PERIODS, TOP_CODE, Window
from ..viper import const, micropython, ptr16, ptr32
from .window import finish, restart

RECORD = Window.SPEC

_EDGES = const(Window.OWN)
_SPAN_FRAMES = const(Window.OWN + 1)  # from the last edge before them to the last of them
_QUIET_FRAMES = const(Window.OWN + 2)  # 1 + the frames since the last edge, or 0 before the first
_LAST = const(Window.OWN + 3)  # the last figure that was measured
_GAP_FRAMES = const(Window.OWN + 4)  # before this window's first edge, if a whole window had none
_WINDOWS = const(Window.OWN + 5)  # so far, up to BLIND_WINDOWS


@micropython.viper
def run(address: int) -> object:
    window = ptr32(address)
    while window[Window.NEXT]:
        code = ptr16(window[Window.CODE])[0]
        if code < window[Window.LOWEST] or code > window[Window.HIGHEST]:
            restart(address)
        else:
            value = ptr16(window[Window.VALUE])[0] & TOP_CODE
            if window[_QUIET_FRAMES]:
                if value:
                    if window[_QUIET_FRAMES] > window[Window.SIZE] + window[Window.SEEN]:
                        window[_GAP_FRAMES] = window[_QUIET_FRAMES]  # it may have been a pause
                    else:
                        window[_EDGES] += value
                        window[_SPAN_FRAMES] += window[_QUIET_FRAMES]
                    window[_QUIET_FRAMES] = 0
                window[_QUIET_FRAMES] += 1
            elif value:
                window[_QUIET_FRAMES] = 1
            window[Window.SEEN] += 1
            if window[Window.SEEN] >= window[Window.SIZE]:
                bits = window[Window.PARAMETER]
                figure = 0
                if window[_EDGES] >> 30 - bits:
                    figure = window[_LAST] = 1 << 29
                elif window[_SPAN_FRAMES]:
                    figure = window[_LAST] = (window[_EDGES] << bits) // window[_SPAN_FRAMES]
                elif window[_GAP_FRAMES]:
                    figure = window[_LAST] = (1 << bits) // window[_GAP_FRAMES]
                elif window[_LAST]:
                    # No edge came, so the period is at least as long as the wait so far.
                    figure = (1 << bits) // (window[_QUIET_FRAMES] - 1)
                    if figure >= window[_LAST]:
                        figure = window[_LAST]
                    elif figure < window[_LAST] // STOPPED_PERIODS:
                        figure = 0
                if figure or window[_WINDOWS] >= window[Window.BLIND_WINDOWS]:
                    window[_WINDOWS] = window[Window.BLIND_WINDOWS]
                    finish(address, figure)
                else:
                    window[_WINDOWS] += 1
                window[Window.SEEN] = window[_EDGES] = window[_SPAN_FRAMES] = 0
                window[_GAP_FRAMES] = 0
                if window[_QUIET_FRAMES] > MAX_FRAMES:
                    window[_QUIET_FRAMES] = window[_LAST] = 0
        address = window[Window.NEXT]
        window = ptr32(address)
