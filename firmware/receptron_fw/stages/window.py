# What all measures share. Each of them walks a chain of windows, and calls these only at a fault
# or at a window's end, since a call costs more than a sample does.
from ..layout import MISSING, TOP_CODE, Window
from ..viper import micropython, ptr16, ptr32


@micropython.viper
def restart(address: int) -> object:
    # The source has a fault, so there is no value until a whole window has been valid.
    window = ptr32(address)
    ptr16(window[Window.RESULT])[0] = MISSING
    for cell in range(Window.SEEN, Window.CELLS):
        window[cell] = 0


@micropython.viper
def finish(address: int, figure: int) -> object:
    # Turns a window's figure into the measure's code, and begins the next window.
    window = ptr32(address)
    window[Window.SEEN] = 0
    figure = figure - window[Window.ORIGIN] >> window[Window.SHIFT]
    span = window[Window.SPAN]
    if figure < 0:
        figure = 0
    if figure > span:
        figure = span
    ptr16(window[Window.RESULT])[0] = (figure * TOP_CODE + (span >> 1)) // span


@micropython.viper
def mean_256(total: int, count: int) -> int:
    whole = total // count
    return (whole << 8) + (total - whole * count << 8) // count
