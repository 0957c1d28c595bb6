# Edges a frame, with PARAMETER fraction bits. It divides the edges by the frames that they spanned,
# which is finer than dividing by the window, and works when they are further apart than that.
from ..layout import MAX_FRAMES, STEP_BYTES, STOPPED_PERIODS, Window, Word
from ..viper import const, inline, ptr16, ptr32, step
from .parts import first_code_address
from .window import as_code, end_run, restart

RECORD = Window.SPEC

_EDGES = const(Window.OWN)
_SPAN_FRAMES = const(Window.OWN + 1)  # from the last edge before them to the last of them
_QUIET_FRAMES = const(Window.OWN + 2)  # 1 + the frames since the last edge, or 0 before the first
_LAST = const(Window.OWN + 3)  # the last figure that was measured
_GAP_FRAMES = const(Window.OWN + 4)  # before this window's first edge, if a whole window had none
_WINDOWS = const(Window.OWN + 5)  # so far, up to BLIND_WINDOWS
_PAUSES = const(Window.OWN + 6)  # as they were at the last edge


@inline
def _pauses(words: ptr32) -> int:
    # The edges of a pause in the decisions all come at once. This changes with each pause, and is
    # odd during a save.
    return (words[Word.GAPS] << 1) + words[Word.SAVES]


@inline
def _count(r: ptr32, edges: int, pauses: int) -> None:
    if pauses ^ r[_PAUSES] | pauses & 1:
        r[_PAUSES] = pauses
    elif r[_QUIET_FRAMES] > 2 * r[Window.SIZE] - r[Window.LEFT_FRAMES]:
        r[_GAP_FRAMES] = r[_QUIET_FRAMES]  # it may have been a pause
    elif r[_QUIET_FRAMES]:
        r[_EDGES] += edges
        r[_SPAN_FRAMES] += r[_QUIET_FRAMES]


@inline
def _figure(r: ptr32, is_saving: int) -> int:
    bits = r[Window.PARAMETER]
    figure = 0
    if r[_EDGES] >> 30 - bits:
        figure = r[_LAST] = 1 << 29
    elif r[_SPAN_FRAMES]:
        figure = r[_LAST] = (r[_EDGES] << bits) // r[_SPAN_FRAMES]
    elif r[_GAP_FRAMES]:
        figure = r[_LAST] = (1 << bits) // r[_GAP_FRAMES]
    elif is_saving or r[_QUIET_FRAMES] == 1:
        figure = r[_LAST]
    elif r[_LAST]:
        # No edge came, so the period is at least as long as the wait so far.
        figure = (1 << bits) // (r[_QUIET_FRAMES] - 1)
        if figure >= r[_LAST]:
            figure = r[_LAST]
        elif figure < r[_LAST] // STOPPED_PERIODS:
            figure = 0
    r[_EDGES] = r[_SPAN_FRAMES] = r[_GAP_FRAMES] = 0
    if r[_QUIET_FRAMES] > MAX_FRAMES:
        r[_QUIET_FRAMES] = r[_LAST] = 0
    return figure


@step
def run(i: int) -> int:
    # A run's edges all count for its first frame.
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Window.WORDS])
        count = words[Word.FRAME_COUNT]
        code = ptr16(r[Window.RESULT])[0]
        edges = ptr16(first_code_address(r))[0]
        if edges >> 12:
            code = restart(r)
        else:
            if not r[Window.LEFT_FRAMES]:
                r[Window.LEFT_FRAMES] = r[Window.SIZE]
            if edges:
                _count(r, edges, _pauses(words))
                r[_QUIET_FRAMES] = count
            elif r[_QUIET_FRAMES]:
                r[_QUIET_FRAMES] += count
            r[Window.LEFT_FRAMES] -= count
            if not r[Window.LEFT_FRAMES]:
                i = _figure(r, words[Word.SAVES] & 1)
                if i or r[_WINDOWS] >= r[Window.BLIND_WINDOWS]:
                    r[_WINDOWS] = r[Window.BLIND_WINDOWS]
                    code = as_code(r, i)
                else:
                    r[_WINDOWS] += 1
        end_run(r, words, code)
        r = ptr32(r[0])
    return STEP_BYTES
