# Copies a source's slice from its ring to the work buffer, and finds its mean and its extremes.
from ..layout import STEP_BYTES
from ..spectra_layout import Gather, Slicer, Transform
from ..viper import ptr16, ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    code = 0  # the second local, which has a register
    task = ptr32(i)
    slicer = ptr32(task[Gather.SLICER])
    transform = ptr32(task[Gather.TRANSFORM])
    left = transform[Transform.FRAMES]
    target = transform[Transform.WORK]
    source = task[Gather.RING] + slicer[Slicer.START]
    i = slicer[Slicer.RING_BYTES] - slicer[Slicer.START] >> 1
    least = most = ptr16(source)[0]
    total = 0
    while left:  # up to the ring's end, and then from its start
        if i > left:
            i = left
        left -= i
        following = target + 4 * i
        while i:
            i -= 1
            code = ptr16(source)[i]
            ptr32(target)[i] = code
            total += code
            if (code - least | most - code) >> 31:
                if code < least:
                    least = code
                else:
                    most = code
        target = following
        source = task[Gather.RING]
        i = left
    i = transform[Transform.FRAMES]
    transform[Transform.TOTAL] = total
    transform[Transform.MEAN] = (total + (i >> 1)) // i
    transform[Transform.LEAST] = least
    transform[Transform.MOST] = most
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.reader.record(Gather.SPEC)
