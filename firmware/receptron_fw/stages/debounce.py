# A contact's new level counts only once it has lasted.
from ..layout import MISSING, STEP_BYTES, TOP_CODE, Debounce, Word
from ..viper import ptr16, ptr32, step
from .parts import end_run_within, first_code_address, publish

RECORD = Debounce.SPEC


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Debounce.WORDS])
        level = r[Debounce.LEVEL]
        i = ptr16(first_code_address(r))[0]
        i = MISSING if i >> 12 else (i >> 11) * TOP_CODE
        if i ^ r[Debounce.SEEN]:
            r[Debounce.SEEN] = i
            # Neither a fault nor the first level after one is a bounce.
            r[Debounce.LEFT_FRAMES] = 0 if (i | level) >> 12 else r[Debounce.LIMIT_FRAMES]
        if r[Debounce.LEFT_FRAMES]:
            r[Debounce.LEFT_FRAMES] -= words[Word.FRAME_COUNT]
        else:
            r[Debounce.LEVEL] = i
        i = r[Debounce.LEVEL]
        if r[Debounce.AS_EDGES] and i ^ MISSING:
            i = 1 if i and not level else 0
        publish(r, words, i)
        i = r[Debounce.LEFT_FRAMES]
        end_run_within(words, i if i else r[Debounce.LIMIT_FRAMES])
        r = ptr32(r[0])
    return STEP_BYTES
