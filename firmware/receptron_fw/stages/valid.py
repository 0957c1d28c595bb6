# Finds the faults in the sources of measures, so that no window has to test each code. A fault that
# takes a window's value away must be a run's first frame, so the run is cut short before it.
from ..layout import STEP_BYTES, Stream, Valid, Watch, Word
from ..viper import ptr16, ptr32, step
from .parts import first_code_address

RECORD = Valid.SPEC


@step
def run(i: int) -> int:
    r = ptr32(i)
    first = r
    while r[0]:
        words = ptr32(r[Valid.WORDS])
        count = words[Word.FRAME_COUNT]
        address = first_code_address(r)
        left = count if r[Valid.CODES + Stream.STRIDE] else 1
        skip = 0
        while left:
            i = ptr16(address)[0]
            if (i - r[Valid.LOWEST] | r[Valid.HIGHEST] - i) >> 31:
                is_later = count - left if r[Valid.CODES + Stream.STRIDE] else 0
                if is_later and not skip and ptr32(r[Valid.WATCH])[Watch.HAS_VALUE]:
                    break
                skip = count - left + 1
            address = r[Valid.CODES + Stream.STRIDE] + address
            left -= 1
        if left:
            words[Word.FRAME_COUNT] = count - left
            words[Word.LEFT] += left
            r = first  # those that were looked at have seen frames that are now in the next run
        else:
            ptr32(r[Valid.WATCH])[Watch.SKIP_FRAMES] = skip
            r = ptr32(r[0])
    return STEP_BYTES
