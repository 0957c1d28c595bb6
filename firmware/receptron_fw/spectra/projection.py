# Weighted sums of figures.
from ..layout import STEP_BYTES
from ..spectra_layout import Vector
from ..viper import ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    total = 0  # the second local, which has a register
    record = ptr32(i)
    while record[0]:
        figures = ptr32(record[Vector.SOURCE])
        weights = ptr32(record[Vector.TABLE])
        total = 0
        i = record[Vector.COUNT]
        while i:
            i -= 1
            total = figures[i] * weights[i] + total
        ptr32(record[Vector.TARGET])[0] = total
        record = ptr32(record[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.vector(1)[0]
