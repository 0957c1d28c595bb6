# Takes the next run from a block: as many frames as every stage has allowed.
from ..layout import MAX_RUN_FRAMES, STEP_BYTES, Word
from ..viper import ptr32, step
from .parts import unfinished_frames


@step
def run(r: ptr32) -> int:
    i = unfinished_frames(r)
    r[Word.LEFT] = 0
    if r[Word.DUE] - i >> 31:
        r[Word.LEFT] = i - r[Word.DUE]
        i = r[Word.DUE]
    r[Word.FRAME_COUNT] = i
    r[Word.DUE] = MAX_RUN_FRAMES
    return STEP_BYTES
