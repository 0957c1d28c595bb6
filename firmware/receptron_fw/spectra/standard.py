# How far each feature is from its centre, in spreads. The table has those two for each.
from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import MOST_STANDARD, SPREAD_BITS, Vector
from ..viper import ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loading import Job


@step
def run(i: int) -> int:
    r = ptr32(i)
    table = r[Vector.TABLE]
    for number in range(r[Vector.COUNT]):
        i = ptr32(r[Vector.SOURCE])[number] - ptr32(table)[0] << SPREAD_BITS
        i = i // ptr32(table)[1]
        if i > MOST_STANDARD:
            i = MOST_STANDARD
        if i < 0 - MOST_STANDARD:
            i = 0 - MOST_STANDARD
        ptr32(r[Vector.TARGET])[number] = i
        table += 8
    return STEP_BYTES


def load(job: "Job") -> "list[int]":
    record, table = job.vector(2)
    job.reader.check_inside(record[Vector.TARGET], 4 * record[Vector.COUNT])
    check(all(table[at] > 0 for at in range(1, len(table), 2)))
    return record
