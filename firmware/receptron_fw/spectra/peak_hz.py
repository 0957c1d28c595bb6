# The strongest bin of a band, in 1/256 of a bin: the top of a parabola through its level and its
# neighbours'. It is 0 if the band is silent.
from ..layout import STEP_BYTES
from ..spectra_layout import COARSE_BITS, Band, Transform
from ..viper import inline, ptr32, step
from .levels import log2_of_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@inline
def _level(i: int) -> int:
    return log2_of_parts(0 - i if i >> 31 else 0, 0 if i >> 31 else i)


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        powers = ptr32(ptr32(r[Band.TRANSFORM])[Transform.POWERS])
        best = most = 0
        for number in range(r[Band.FIRST_BIN], r[Band.END_BIN]):
            i = powers[number]
            if i >> 31:  # any number will do that keeps the order
                i = 0 - i
                i = i + (1 << 29) if i >> 29 - 2 * COARSE_BITS else i << 2 * COARSE_BITS
            if most - i >> 31:
                most = i
                best = number
        i = 0
        if best:
            below = _level(powers[best - 1])
            above = _level(powers[best + 1])
            i = _level(powers[best])
            if i >= below and i >= above and 2 * i > below + above:
                i = (above - below << 7) // (2 * i - below - above)
            else:
                i = 0
        ptr32(r[Band.FIGURE])[0] = (best << 8) + i
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.band()
