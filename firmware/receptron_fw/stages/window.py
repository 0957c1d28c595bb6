# What all measures share. The build copies these functions into each of them.
from ..layout import MISSING, STEP_BYTES, Stream, Watch, Window, Word
from ..viper import inline, ptr16, ptr32, uint
from .parts import end_run_within, first_code_address, publish, scaled_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


@inline
def measure(
    i: int,
    begin: "Callable[[ptr32], None]",
    add: "Callable[[ptr32, int], None]",
    figure: "Callable[[ptr32], int]",
) -> int:
    # A measure's step. It is told when a window begins, is given each code, and is then asked for
    # its figure.
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Window.WORDS])
        count = words[Word.FRAME_COUNT]
        address = first_code_address(r)
        code = ptr16(r[Window.RESULT])[0]
        i = ptr32(r[Window.WATCH])[Watch.SKIP_FRAMES]
        if i:
            if uint(i) > uint(count):  # only in a damaged program
                i = count
            count -= i
            address = i * r[Window.CODES + Stream.STRIDE] + address
            code = restart(r)
        if not r[Window.LEFT_FRAMES]:
            r[Window.LEFT_FRAMES] = r[Window.SIZE]
            begin(r)
        r[Window.LEFT_FRAMES] -= count
        while count:
            i = ptr16(address)[0]
            add(r, i)
            i = r[Window.CODES + Stream.STRIDE]
            address = i + address
            count -= 1
        if not r[Window.LEFT_FRAMES]:
            i = figure(r)
            code = as_code(r, i)
        end_run(r, words, code)
        r = ptr32(r[0])
    return STEP_BYTES


@inline
def restart(r: ptr32) -> int:
    # The source has a fault, so there is no value until a whole window has been valid.
    for i in range(Window.LEFT_FRAMES, Window.CELLS):
        r[i] = 0
    ptr32(r[Window.WATCH])[Watch.HAS_VALUE] = 0
    return MISSING


@inline
def as_code(r: ptr32, i: int) -> int:
    ptr32(r[Window.WATCH])[Watch.HAS_VALUE] = 1
    return scaled_code(r, i)


@inline
def end_run(r: ptr32, words: ptr32, code: int) -> None:
    # A window's last frame changes its result, so that frame is a run of its own.
    publish(r, words, code)
    i = r[Window.LEFT_FRAMES]
    if not i:
        i = r[Window.SIZE]
    if i >> 1:
        i -= 1
    end_run_within(words, i)


@inline
def mean_256(total: int, count: int) -> int:
    whole = total // count
    return (whole << 8) + (total - whole * count << 8) // count
