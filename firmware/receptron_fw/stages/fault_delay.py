# The last good code stands in for a bad one, for a while. A sampled input's codes are replaced
# where they lie, for the whole block before its first run.
from ..layout import STEP_BYTES, FaultDelay, Stream, Word
from ..viper import inline, ptr16, ptr32, step
from .parts import end_run_within, first_code_address, publish

RECORD = FaultDelay.SPEC


@inline
def _bridge(r: ptr32, i: int, frames: int) -> int:
    # What to give for this code, which lasts so many frames.
    if not (i - r[FaultDelay.LOWEST] | r[FaultDelay.HIGHEST] - i) >> 31:
        r[FaultDelay.GOOD] = i
        r[FaultDelay.LEFT_FRAMES] = r[FaultDelay.LIMIT_FRAMES]
    elif r[FaultDelay.LEFT_FRAMES]:
        r[FaultDelay.LEFT_FRAMES] -= frames
        i = r[FaultDelay.GOOD]
    return i


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[FaultDelay.WORDS])
        address = first_code_address(r)
        count = words[Word.FRAME_COUNT]
        if not r[FaultDelay.CODES + Stream.STRIDE]:
            i = _bridge(r, ptr16(address)[0], count)
            publish(r, words, i)
            i = r[FaultDelay.LEFT_FRAMES]
            end_run_within(words, i if i else r[FaultDelay.LIMIT_FRAMES])
        elif not words[Word.LEFT]:
            while count:
                i = _bridge(r, ptr16(address)[0], 1)
                ptr16(address)[0] = i
                address = r[FaultDelay.CODES + Stream.STRIDE] + address
                count -= 1
        r = ptr32(r[0])
    return STEP_BYTES
