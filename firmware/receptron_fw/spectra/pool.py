# Makes one figure of each column of the rows of a window or an event: the mean of a part of them,
# their mean distance from their mean, or their mean change from one to the next.
from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import CHANGE, Pool, Slicer
from ..viper import ptr16, ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        slicer = ptr32(r[Pool.SLICER])
        stride = 2 * slicer[Slicer.ROW_WIDTH]
        first = slicer[Slicer.POOLED_ROWS] * r[Pool.PART] // r[Pool.PARTS]
        count = slicer[Slicer.POOLED_ROWS] * (r[Pool.PART] + 1) // r[Pool.PARTS] - first
        if not count:
            count = 1
        start = slicer[Slicer.POOLED] + first * stride
        for column in range(slicer[Slicer.ROW_WIDTH]):
            end = start + count * stride
            total = 0
            i = start
            while i ^ end:
                total += ptr16(i)[0]
                i += stride
            if r[Pool.KIND]:
                follows = r[Pool.KIND] == CHANGE
                last = ptr16(start)[0] if follows else total // count
                total = 0
                i = start
                while i ^ end:
                    change = ptr16(i)[0] - last
                    if follows:
                        last += change
                    total += 0 - change if change >> 31 else change
                    i += stride
            ptr32(r[Pool.FIGURES])[column] = total // count
            start += 2
        r = ptr32(r[0])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    record = job.reader.record(Pool.SPEC)
    check(job.slicer[Slicer.ROW_WIDTH] and record[Pool.PART] < record[Pool.PARTS])
    job.reader.check_inside(record[Pool.FIGURES], 4 * job.slicer[Slicer.ROW_WIDTH])
    return record
