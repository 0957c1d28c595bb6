# Reads the transforms and the slicers of a program, and makes their steps.
from array import array

from ..layout import STEP_BYTES
from ..program import check
from ..spectra_layout import (
    MAX_SOURCES,
    MIN_SLICE_FRAMES,
    Band,
    Gather,
    History,
    Pending,
    Slicer,
    Source,
    Task,
    Transform,
    Vector,
)
from ..viper import micropython, ptr16, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..linker import Modules, Steps
    from ..reader import Reader


class Job:
    # Helps a task's `load` to read a record, and to check it against the slicer's.
    def __init__(self, reader: "Reader", slicer: "array[int]", size: int) -> None:
        self.reader, self.slicer, self.size = reader, slicer, size

    def band(self) -> "list[int]":
        record = self.reader.record(Band.SPEC)
        check(record[Band.FIRST_BIN] < record[Band.END_BIN] <= self.size // 2)
        return record

    def history(self, spec: "tuple[int, ...]") -> "list[int]":
        record = self.reader.record(spec)
        check(not self.slicer[Slicer.ROW_WIDTH])
        self.slicer[Slicer.ROW_WIDTH] = width = record[History.WIDTH]
        self.reader.check_inside(record[History.ROW], 4 * width)
        rows = zeros(width * record[History.MOST_ROWS] // 2 + 1)
        record[History.ROWS] = self.reader.memory.keep(rows)
        return record

    def vector(self, cells_each: int) -> "tuple[list[int], array[int]]":
        record = self.reader.record(Vector.SPEC)
        self.reader.check_inside(record[Vector.SOURCE], 4 * record[Vector.COUNT])
        table = self.reader.cells(cells_each * record[Vector.COUNT])
        record[Vector.TABLE] = self.reader.memory.keep(table)
        return record, table


@micropython.viper
def _reverse_bits(order: ptr16, points: int) -> object:
    count = 1
    while count < points:
        for i in range(count):
            order[count + i] = order[i] + 4 * points // count
        count <<= 1


def _transform(reader: "Reader") -> "tuple[int, list[int]]":
    keep, record = reader.memory.keep, reader.record(Transform.SPEC)
    frames, size = record[Transform.FRAMES], MIN_SLICE_FRAMES
    while size < frames:
        size *= 2
    record[Transform.WORK] = keep(zeros(size))
    if reader.number(0, 1):
        record[Transform.SIZE] = size
        record[Transform.POWERS] = keep(zeros(size // 2 + 1))
        record[Transform.SINES] = keep(reader.cells(size // 2))
        record[Transform.WINDOW] = keep(reader.cells(frames // 4 + 1))
        record[Transform.ORDER] = keep(zeros(size // 4))
        _reverse_bits(record[Transform.ORDER], size // 2)
    return keep(array("i", record)), record


def load_slicer(reader: "Reader", modules: "Modules") -> "Steps":
    memory, steps = reader.memory, modules.get("spectra", "slicer")
    slicer = array("i", reader.record(Slicer.SPEC))
    address = memory.keep(slicer)
    reader.note_slowest(address, Slicer.SPEC)
    if slicer[Slicer.TRANSFORM] == len(reader.transforms):  # the first to use it
        reader.transforms.append(_transform(reader))
    slicer[Slicer.TRANSFORM], transform = reader.transforms[slicer[Slicer.TRANSFORM]]
    slicer[Slicer.UNTIL_SLICE] = frames = transform[Transform.FRAMES]
    check(slicer[Slicer.DELAY_FRAMES] <= min(frames, slicer[Slicer.STEP_FRAMES]))
    slicer[Slicer.RING_BYTES] = ring_bytes = 2 * (frames + slicer[Slicer.DELAY_FRAMES])
    sources = reader.records(Source.SPEC, MAX_SOURCES)
    check(sources)
    for source in sources:
        source[Source.RING] = memory.keep(zeros(ring_bytes // 4 + 1))
    slicer[Slicer.SOURCES] = memory.chain(sources)
    slicer[Slicer.RESULTS] = memory.chain(reader.records(Pending.SPEC, 16))

    job, tasks, count = Job(reader, slicer, transform[Transform.SIZE]), [], reader.number(1, 64)
    for number in range(count):
        name = reader.table(32).decode()
        module = modules.get("spectra", name)
        records = [module.load(job) for _ in range(reader.number(1, 256))]
        for record in records:
            record[Task.SLICER], record[Task.TRANSFORM] = address, slicer[Slicer.TRANSFORM]
            record[Task.TO_END_BYTES] = STEP_BYTES * (count - number)
            if name == "gather":
                record[Gather.RING] = sources[record[Gather.RING]][Source.RING]
        tasks.append((module.run, memory.chain(records)))
    slicer[Slicer.JOB_BYTES] = STEP_BYTES * (count + 2)
    ends = [(step, address) for step in (steps.collect, steps.begin, steps.end, steps.finish)]
    return ends[:2] + tasks + ends[2:]
