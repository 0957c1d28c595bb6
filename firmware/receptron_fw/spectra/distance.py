# The level of the sum of the squares of some projections.
from ..layout import STEP_BYTES
from ..spectra_layout import DISTANCE_SHIFT, MOST_DISTANCE, Vector
from ..viper import ptr32, step
from .levels import log2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        total = 0
        for number in range(r[Vector.COUNT]):
            i = (ptr32(r[Vector.SOURCE])[number] >> DISTANCE_SHIFT - 1) + 1 >> 1
            if i > MOST_DISTANCE or i < 0 - MOST_DISTANCE:
                i = MOST_DISTANCE
            total += i * i
        i = log2(total)
        ptr32(r[Vector.TARGET])[0] = i
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.vector(0)[0]
