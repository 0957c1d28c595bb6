# Leaves a change of the outputs for the event log, with its time and its frame.
from ..layout import COUNTER_MASK, PENDING_CHANGES, Change, Changes, Word
from ..viper import inline, ptr16, ptr32


@inline
def note_change(words: ptr32, frame: ptr16) -> None:
    r = ptr32(words[Word.LOG])
    i = ~r[Changes.WAS_ON] & words[Word.ON] & r[Changes.OUTPUTS]
    r[Changes.WAS_ON] = words[Word.ON]
    at = Changes.COUNTS
    while i:
        r[at] = r[at] + (i & 1) & COUNTER_MASK
        at += 1
        i >>= 1
    i = r[Changes.HEAD]
    if i ^ r[Changes.TAIL] ^ PENDING_CHANGES:
        r[Changes.HEAD] = i + 1 & 2 * PENDING_CHANGES - 1
        at = (i & PENDING_CHANGES - 1) * r[Changes.ENTRY_BYTES] + r[Changes.ENTRIES]
        ptr32(at)[Change.TIME_US] = ptr32(r[Changes.CLOCK_US])[0]
        i = r[Changes.CODE_WORDS]
        r = ptr32(at)
        r[Change.NUMBER] = words[Word.CHANGES]
        r[Change.ON] = words[Word.ON]
        r[Change.WANT] = words[Word.WANT]
        r[Change.ACTIVE] = words[Word.ACTIVE]
        while i:
            i -= 1
            r[Change.CELLS + i] = words[Word.FRAME + i]
        i = words[Word.STRIDE] >> 1
        while i:
            i -= 1
            ptr16(at + 4 * Change.CELLS)[i] = frame[i]
    else:
        words[Word.HAS_MORE] = r[Changes.HAS_MORE_WHEN_FULL]
