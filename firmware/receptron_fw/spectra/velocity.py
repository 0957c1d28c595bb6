# The level of each band of the signal's integral.
from ..layout import STEP_BYTES
from ..viper import ptr32, step
from .levels import band_level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        band_level(r, True)
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.band()
