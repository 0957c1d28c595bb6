# What the stages share. The build copies these functions into them.
from ..layout import FOR_LOGIC, FOR_STEADY, MISSING, Hold, Reading, Result, Stream, Word
from ..viper import inline, ptr16, ptr32


@inline
def first_code_address(r: ptr32) -> int:
    return r[Reading.CODES + Stream.OFFSET] + ptr32(r[Reading.CODES + Stream.BASE])[0]


@inline
def end_run_within(words: ptr32, i: int) -> None:
    if i - words[Word.DUE] >> 31:
        words[Word.DUE] = i


@inline
def publish(r: ptr32, words: ptr32, i: int) -> None:
    if i ^ ptr16(r[Result.RESULT])[0]:
        ptr16(r[Result.RESULT])[0] = i
        words[Word.DIRTY] |= FOR_STEADY
        if (0 - (i >> 12) ^ words[Word.FAULTS]) & r[Result.FAULT_BIT]:
            words[Word.FAULTS] ^= r[Result.FAULT_BIT]
            words[Word.DIRTY] |= FOR_LOGIC


@inline
def hold_for(r: ptr32, i: int, frames: int) -> int:
    # The code for these frames, or MISSING if its time has run out.
    if r[Hold.LEFT_FRAMES] - 1 >> 31:
        i = MISSING
    else:
        r[Hold.LEFT_FRAMES] = r[Hold.LEFT_FRAMES] - frames
    return i


@inline
def hold_through_run(r: ptr32, words: ptr32, i: int) -> None:
    i = hold_for(r, i, words[Word.FRAME_COUNT])
    publish(r, words, i)
    i = r[Hold.LEFT_FRAMES]
    end_run_within(words, r[Hold.LIMIT_FRAMES] if i - 1 >> 31 else i)


@inline
def unfinished_frames(r: ptr32) -> int:
    # Points the words at the first frame of the block that is not yet decided.
    i = r[Word.LEFT]
    if i:
        r[Word.FRAMES] = r[Word.BLOCK_END] - i * r[Word.STRIDE]
    else:
        i = r[Word.FRAME_COUNT]
        r[Word.BLOCK_END] = i * r[Word.STRIDE] + r[Word.FRAMES]
    return i
