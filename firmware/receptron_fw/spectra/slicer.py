# The steps around a job. Of these, the sampling interrupt has
#     collect, begin, the tasks, end, finish
# and nearly always skips all but the first. The lower interrupt has those from `begin` to `end`.
# A job that has not begun when its results are due is done on the spot. That happens where there is
# no lower interrupt, and when frames were held up and then come all at once.
from ..layout import COUNTER_MASK, MISSING, STEP_BYTES, Stream, Watch, Word
from ..spectra_layout import FIGURES, NO_NEWS, Pending, Slicer, Source, Transform
from ..stages.parts import end_run_within, first_code_address, publish, scaled_code
from ..viper import const, inline, ptr16, ptr32, step

_MOST_GAPS = const(64)  # in one slice; a push makes fewer


@inline
def _restart(r: ptr32, skipped_frames: int) -> None:
    r[Slicer.UNTIL_SLICE] = ptr32(r[Slicer.TRANSFORM])[Transform.FRAMES] + skipped_frames
    r[Slicer.UNTIL_RESULTS] = r[Slicer.IS_AWAITED] = r[Slicer.GAPS_IN_SLICE] = 0
    r[Slicer.NUMBER_STEP] = 2
    r[Slicer.HAS_FAULT] = 1


@inline
def _end_run(r: ptr32, words: ptr32) -> None:
    # A slice ends with a run, and the frame in which results take effect is a run of its own.
    i = r[Slicer.UNTIL_SLICE]
    if r[Slicer.UNTIL_RESULTS]:
        i = r[Slicer.UNTIL_RESULTS]
        if i >> 1:
            i -= 1
    end_run_within(words, i)


@step
def collect(i: int) -> int:
    r = ptr32(i)
    slicer = r
    words = ptr32(r[Slicer.WORDS])
    count = words[Word.FRAME_COUNT]
    skip = 0
    r = ptr32(r[Slicer.SOURCES])
    while r[0]:
        i = ptr32(r[Source.WATCH])[Watch.SKIP_FRAMES]
        if skip - i >> 31:
            skip = i
        address = first_code_address(r)
        end = r[Source.RING] + slicer[Slicer.RING_BYTES]
        i = r[Source.RING] + slicer[Slicer.HEAD]
        left = count
        while left:
            ptr16(i)[0] = ptr16(address)[0]
            i += 2
            if not i ^ end:
                i = r[Source.RING]
            address += r[Source.CODES + Stream.STRIDE]
            left -= 1
        i -= r[Source.RING]
        r = ptr32(r[0])
    r = slicer
    r[Slicer.HEAD] = i

    # Lost frames would sound like a click, so the slice starts again. The last results stand.
    if words[Word.GAPS] ^ r[Slicer.GAPS]:
        r[Slicer.GAPS] = words[Word.GAPS]
        r[Slicer.GAPS_IN_SLICE] += 1
        i = ptr32(r[Slicer.TRANSFORM])[Transform.FRAMES]
        if i > r[Slicer.UNTIL_SLICE]:
            r[Slicer.UNTIL_SLICE] = i
        if r[Slicer.GAPS_IN_SLICE] > _MOST_GAPS:
            skip = count
    if skip:
        _restart(r, skip)
    r[Slicer.UNTIL_SLICE] -= count
    if r[Slicer.UNTIL_RESULTS]:
        r[Slicer.UNTIL_RESULTS] -= count
        if not r[Slicer.UNTIL_RESULTS]:
            return STEP_BYTES
    if skip or not r[Slicer.UNTIL_SLICE]:
        return r[Slicer.JOB_BYTES] + STEP_BYTES
    _end_run(r, words)
    return r[Slicer.JOB_BYTES] + 2 * STEP_BYTES


@step
def begin(r: ptr32) -> int:
    # Jobs share their buffers. The flag is set before the test, since the sampling interrupt may
    # come between any two lines.
    i = r[Slicer.WORDS]
    if ptr32(i)[Word.IN_JOB]:
        return r[Slicer.JOB_BYTES]
    ptr32(i)[Word.IN_JOB] = 1
    asked = r[Slicer.ASKED]
    if not asked ^ r[Slicer.TAKEN]:
        ptr32(i)[Word.IN_JOB] = 0
        return r[Slicer.JOB_BYTES]
    r[Slicer.IS_FRESH] = asked - r[Slicer.TAKEN] - 1 & COUNTER_MASK
    r[Slicer.TAKEN] = asked
    r[Slicer.START] = r[Slicer.ASKED_START]
    r[Slicer.OUTCOME] = FIGURES
    return STEP_BYTES


@step
def end(i: int) -> int:
    r = ptr32(i)
    slicer = r
    outcome = r[Slicer.OUTCOME]
    r = ptr32(r[Slicer.RESULTS])
    while r[0] and outcome != NO_NEWS:
        i = MISSING
        if outcome == FIGURES:
            i = scaled_code(r, ptr32(r[Pending.FIGURE])[0])
        r[Pending.CODE] = i
        r = ptr32(r[0])
    slicer[Slicer.DONE] = slicer[Slicer.TAKEN]
    ptr32(slicer[Slicer.WORDS])[Word.IN_JOB] = 0
    return STEP_BYTES


@step
def finish(i: int) -> int:
    r = ptr32(i)
    slicer = r
    words = ptr32(r[Slicer.WORDS])
    is_due = r[Slicer.IS_AWAITED] if not r[Slicer.UNTIL_RESULTS] else 0
    if is_due and r[Slicer.ASKED] ^ r[Slicer.DONE]:
        words[Word.LATE_JOBS] = words[Word.LATE_JOBS] + 1 & COUNTER_MASK
        _restart(r, 0)
    has_fault = r[Slicer.HAS_FAULT]
    if is_due or has_fault:
        r[Slicer.IS_AWAITED] = r[Slicer.HAS_FAULT] = 0
        r = ptr32(r[Slicer.RESULTS])
        while r[0]:
            publish(r, words, MISSING if has_fault else r[Pending.CODE])
            r = ptr32(r[0])
        r = ptr32(slicer[Slicer.SOURCES])
        while r[0] and not has_fault:
            ptr32(r[Source.WATCH])[Watch.HAS_VALUE] = 1
            r = ptr32(r[0])
        r = slicer
    if not r[Slicer.UNTIL_SLICE]:
        r[Slicer.UNTIL_SLICE] = r[Slicer.STEP_FRAMES]
        r[Slicer.UNTIL_RESULTS] = r[Slicer.IS_AWAITED] = r[Slicer.DELAY_FRAMES]
        r[Slicer.GAPS_IN_SLICE] = 0
        i = r[Slicer.HEAD] + 2 * r[Slicer.DELAY_FRAMES]
        r[Slicer.ASKED_START] = i if i < r[Slicer.RING_BYTES] else i - r[Slicer.RING_BYTES]
        r[Slicer.ASKED] = r[Slicer.ASKED] + r[Slicer.NUMBER_STEP] & COUNTER_MASK
        r[Slicer.NUMBER_STEP] = 1
        ptr32(words[Word.JOB_REGISTER])[0] = words[Word.JOB_BIT]
    _end_run(r, words)
    return STEP_BYTES
