# A fault once a code has stayed near one value for too long, until it moves. A sampled input's
# codes are replaced where they lie, for the whole block before its first run.
from ..layout import MISSING, STEP_BYTES, Hold, Stream, Word
from ..viper import inline, ptr16, ptr32, step
from .parts import first_code_address, hold_through_run

RECORD = Hold.SPEC


@inline
def _follow(r: ptr32, i: int) -> None:
    above = i - r[Hold.ANCHOR] + r[Hold.TOLERANCE]  # the lowest code that counts as near
    if i >> 12 or above >> 31 or (r[Hold.TOLERANCE] << 1) - above >> 31:
        r[Hold.ANCHOR] = 0 - MISSING if i >> 12 else i
        r[Hold.LEFT_FRAMES] = r[Hold.LIMIT_FRAMES]


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Hold.WORDS])
        address = first_code_address(r)
        if not r[Hold.CODES + Stream.STRIDE]:
            i = ptr16(address)[0]
            _follow(r, i)
            hold_through_run(r, words, i)
        elif not words[Word.LEFT]:
            end = words[Word.FRAME_COUNT] * r[Hold.CODES + Stream.STRIDE] + address
            while address ^ end:
                i = ptr16(address)[0]
                _follow(r, i)
                if r[Hold.LEFT_FRAMES]:
                    r[Hold.LEFT_FRAMES] = r[Hold.LEFT_FRAMES] - 1
                else:
                    ptr16(address)[0] = MISSING
                address = r[Hold.CODES + Stream.STRIDE] + address
        r = ptr32(r[0])
    return STEP_BYTES
