# Copies a source's slice from its ring to the work buffer, and finds its mean and its extremes.
from ..layout import STEP_BYTES
from ..spectra_layout import Gather, Slicer, Transform
from ..viper import ptr16, ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)[Gather.SLICER]
    slicer = ptr32(r)
    transform = ptr32(ptr32(i)[Gather.TRANSFORM])
    ring = ptr32(i)[Gather.RING]
    left_bytes = 2 * transform[Transform.FRAMES]
    target = transform[Transform.WORK]
    r = ring + slicer[Slicer.START]
    i = slicer[Slicer.RING_BYTES] - slicer[Slicer.START]
    least = most = ptr16(r)[0]
    both = 2 * least
    product = least * least
    total = 0
    while left_bytes:  # up to the ring's end, and then from its start
        if i > left_bytes:
            i = left_bytes
        left_bytes -= i
        end = r + i
        target -= r << 1
        while end ^ r:
            i = ptr16(r)[0]
            ptr32((r << 1) + target)[0] = i
            total += i
            r += 2
            if (both - i) * i - product >> 31:  # (most - i) * (i - least), at less cost
                if i - least >> 31:
                    least = i
                    i = most
                    both = least + i
                    product = least * i
                else:
                    most = i
                    both = least + i
                    product = least * i
        target += r << 1
        r = ring
        i = left_bytes
    i = transform[Transform.FRAMES]
    transform[Transform.TOTAL] = total
    transform[Transform.MEAN] = (total + (i >> 1)) // i
    transform[Transform.LEAST] = least
    transform[Transform.MOST] = most
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    return job.reader.record(Gather.SPEC)
