# In place of runs.py: takes one frame at a time, and copies it to the slots. Compact tables search
# for the codes there, and formulas read them there. A spiking network, or a counter's reset, needs
# the logic of the frame before.
from ..layout import STEP_BYTES, Word
from ..viper import ptr16, ptr32, step
from .parts import unfinished_frames


@step
def run(i: int) -> int:
    r = ptr32(i)
    slots = i + 4 * Word.FRAME
    i = unfinished_frames(r)
    r[Word.LEFT] = i - 1
    r[Word.FRAME_COUNT] = 1
    i = r[Word.STRIDE] >> 1
    while i:
        i -= 1
        ptr16(slots)[i] = ptr16(r[Word.FRAMES])[i]
    r[Word.FRAMES] = slots
    r[Word.DIRTY] = r[Word.EACH_FRAME] | r[Word.DIRTY]
    return STEP_BYTES
