# What the stages share. The build copies these functions into them.
from ..layout import (
    FOR_LOGIC,
    FOR_STEADY,
    MISSING,
    TOP_CODE,
    Hold,
    Reading,
    Result,
    Scaled,
    Stream,
    Word,
)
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
    was = ptr16(r[Result.RESULT])[0]
    if was ^ i:
        ptr16(r[Result.RESULT])[0] = i
        if (was ^ i) >> 12:
            words[Word.FAULTS] = r[Result.FAULT_BIT] ^ words[Word.FAULTS]
            words[Word.DIRTY] = words[Word.DIRTY] | FOR_LOGIC
        words[Word.DIRTY] = words[Word.DIRTY] | FOR_STEADY


@inline
def scaled_code(r: ptr32, i: int) -> int:
    i = i - r[Scaled.ORIGIN] >> r[Scaled.SHIFT]
    if i < 0:
        i = 0
    if i > r[Scaled.SPAN]:
        i = r[Scaled.SPAN]
    return (i * TOP_CODE + (r[Scaled.SPAN] >> 1)) // r[Scaled.SPAN]


@inline
def hold_through_run(r: ptr32, words: ptr32, code: int) -> None:
    # Publishes the code, or MISSING if its time has run out.
    i = r[Hold.LEFT_FRAMES]
    if i:
        i = i - words[Word.FRAME_COUNT]
        r[Hold.LEFT_FRAMES] = i
    else:
        code = MISSING
    end_run_within(words, i if i else r[Hold.LIMIT_FRAMES])
    publish(r, words, code)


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
