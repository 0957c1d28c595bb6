# Ends the job with a fault if a figure shows a dead or a clipping sensor.
from ..layout import STEP_BYTES
from ..spectra_layout import NO_VALUE, Limit, Slicer
from ..viper import ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        i = ptr32(r[Limit.FIGURE])[0]
        if i < r[Limit.LOWEST] or i > r[Limit.HIGHEST]:
            ptr32(r[Limit.SLICER])[Slicer.OUTCOME] = NO_VALUE
            return r[Limit.TO_END_BYTES]
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.reader.record(Limit.SPEC)
