# Lets the job go on whenever a whole window of slices has come.
from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import NO_NEWS, NO_VALUE, Slicer, Windows
from ..viper import ptr16, ptr32, step
from .history import keep_row, pool_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    slicer = ptr32(r[Windows.SLICER])
    if slicer[Slicer.IS_FRESH]:
        r[Windows.COUNT] = 0
    if r[Windows.COUNT] == r[Windows.MOST_ROWS]:
        r[Windows.COUNT] -= r[Windows.STEP_ROWS]
        rows = ptr16(r[Windows.ROWS])
        kept = ptr16(r[Windows.ROWS] + 2 * r[Windows.STEP_ROWS] * r[Windows.WIDTH])
        for i in range(r[Windows.COUNT] * r[Windows.WIDTH]):
            rows[i] = kept[i]
    keep_row(r)
    if r[Windows.COUNT] < r[Windows.MOST_ROWS]:
        slicer[Slicer.OUTCOME] = NO_VALUE if slicer[Slicer.IS_FRESH] else NO_NEWS
        return r[Windows.TO_END_BYTES]
    pool_rows(r, slicer, 0, r[Windows.COUNT])
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    record = job.history(Windows.SPEC)
    check(record[Windows.STEP_ROWS] <= record[Windows.MOST_ROWS])
    return record
