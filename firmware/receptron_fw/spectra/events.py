# Finds where an event starts and ends, and lets the job go on when it has ended. Its figures stand
# for a while, or until the next event starts, and at all other times they are 0.
from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import (
    DURATION_PER_ROW,
    EVENT_DEPTH,
    EVENT_FALL,
    EVENT_RISE,
    NO_NEWS,
    Events,
    Shape,
    Slicer,
)
from ..viper import inline, ptr32, step, zeros
from .history import keep_row, pool_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@inline
def _loudness(r: ptr32) -> int:
    # Of the loudest source.
    level = 0
    i = r[Events.SOURCE_WIDTH]
    while i <= r[Events.WIDTH]:
        own = ptr32(r[Events.ROW])[i - Shape.CELLS + Shape.RMS]
        if own > level:
            level = own
        i += r[Events.SOURCE_WIDTH]
    return level


@step
def run(i: int) -> int:
    r = ptr32(i)
    slicer = ptr32(r[Events.SLICER])
    level = _loudness(r)
    is_cleared = slicer[Slicer.IS_FRESH]
    if is_cleared:
        r[Events.COUNT] = r[Events.ANSWER_LEFT] = 0
        r[Events.BACKGROUND] = level
    if r[Events.ANSWER_LEFT]:
        r[Events.ANSWER_LEFT] -= 1
        if not r[Events.ANSWER_LEFT]:
            is_cleared = 1

    is_heard = r[Events.COUNT]
    if not is_heard:
        i = r[Events.BACKGROUND] + EVENT_RISE
        if i < r[Events.ABOVE]:
            i = r[Events.ABOVE]
        if level > i:
            is_heard = is_cleared = 1
            r[Events.QUIET_BELOW] = i - EVENT_FALL
            r[Events.PEAK] = r[Events.ANSWER_LEFT] = 0
        else:  # it falls quickly and rises slowly
            i = level - r[Events.BACKGROUND]
            r[Events.BACKGROUND] += i >> 1 if i < 0 else i >> 4

    if is_heard:
        loudness = ptr32(r[Events.LOUDNESS])
        loudness[r[Events.COUNT]] = level
        keep_row(r)
        if level > r[Events.PEAK]:
            r[Events.PEAK] = level
        least = r[Events.PEAK] - EVENT_DEPTH
        if level >= least and level >= r[Events.QUIET_BELOW]:
            r[Events.LOUD_COUNT] = r[Events.COUNT]
        is_over = r[Events.COUNT] - r[Events.LOUD_COUNT] >= r[Events.PAUSE_ROWS]
        if is_over or r[Events.COUNT] == r[Events.MOST_ROWS]:
            # What is left of it must not start another. One that never ends is the background.
            r[Events.COUNT] = 0
            if level > r[Events.BACKGROUND]:
                r[Events.BACKGROUND] = level
        if is_over:
            first = 0
            while loudness[first] < least:
                first += 1
            pool_rows(r, slicer, first, r[Events.LOUD_COUNT])
            ptr32(r[Events.DURATION])[0] = slicer[Slicer.POOLED_ROWS] * DURATION_PER_ROW
            r[Events.ANSWER_LEFT] = r[Events.ANSWER_ROWS]
            return STEP_BYTES

    if is_cleared:
        for i in range(r[Events.CLEARED_COUNT]):
            ptr32(r[Events.CLEARED])[i] = 0
    else:
        slicer[Slicer.OUTCOME] = NO_NEWS
    return r[Events.TO_END_BYTES]


def load(job: "Job") -> "list[int]":
    record = job.history(Events.SPEC)
    job.reader.check_inside(record[Events.CLEARED], 4 * record[Events.CLEARED_COUNT])
    check(record[Events.SOURCE_WIDTH] <= record[Events.WIDTH])
    record[Events.LOUDNESS] = job.reader.memory.keep(zeros(record[Events.MOST_ROWS]))
    return record
