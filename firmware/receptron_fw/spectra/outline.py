# The figures of the slice that was gathered which need no spectrum. It runs before the transform.
from ..layout import STEP_BYTES, TOP_CODE
from ..spectra_layout import COARSE_BITS, LEVEL_ZERO, OCTAVE, RAIL_CODES, Outline, Shape, Transform
from ..viper import ptr32, step
from .levels import log2, log2_of_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    figures = ptr32(r[Outline.FIGURES])
    r = ptr32(r[Outline.TRANSFORM])
    frames = r[Transform.FRAMES]
    mean = r[Transform.MEAN]
    may_clip = (r[Transform.LEAST] - RAIL_CODES | TOP_CODE - RAIL_CODES - r[Transform.MOST]) >> 31
    high = low = sizes = clipped = 0
    address = r[Transform.WORK]
    end = address + 4 * frames
    while address ^ end:
        i = ptr32(address)[0]
        if may_clip and (i - RAIL_CODES | TOP_CODE - RAIL_CODES - i) >> 31:
            clipped += 1
        i -= mean
        if i >> 31:
            i = 0 - i
        sizes += i
        i = i * i + low
        if i >> 29:
            high += i >> 2 * COARSE_BITS
            i &= (1 << 2 * COARSE_BITS) - 1
        low = i
        address += 4

    i = log2_of_parts(high, low)
    level = i
    i = log2(frames)
    level -= i
    form = level + 2 * i
    i = log2(sizes)
    form -= 2 * i
    above = log2(r[Transform.MOST] - mean)
    below = log2(mean - r[Transform.LEAST])
    crest = 2 * (above if above > below else below) - level
    figures[Shape.MEAN] = (r[Transform.TOTAL] << 4) // frames
    figures[Shape.RMS] = level + LEVEL_ZERO
    figures[Shape.CREST] = crest if sizes and crest > 0 else 0
    figures[Shape.SKEW] = above - below + 16 * OCTAVE
    figures[Shape.FORM] = form if sizes and form > 0 else 0
    figures[Shape.CLIPPED] = (clipped << 12) // frames
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.reader.record(Outline.SPEC)
