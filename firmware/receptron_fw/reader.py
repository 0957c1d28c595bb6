# Reads a program's 32-bit cells. Viper checks no bounds, so every number that becomes an address,
# a count or a divisor is checked here as it is read.
from array import array

from .fields import CELL, NUMBER, SLOT, SOURCE, STATE, STREAM, TARGET
from .layout import CODE_COUNT, LAYOUT, MAX_BUFFERS, MAX_RUN_FRAMES, SLOTS, Header, Segment, Word
from .program import check, refusal
from .store import PROGRAM, File
from .viper import Memory, micropython, ptr32, zeros


@micropython.viper
def store_32(cells: ptr32, at: int, value: int) -> object:
    cells[at] = value


class Reader:
    def __init__(self, file: File) -> None:
        self._file = file
        self.seek(0)
        if self.cell() != LAYOUT:
            raise refusal(
                "outdated", "the program was built for other firmware; run `receptron flash`"
            )
        self.seek(0)
        self.header = self.record(Header.SPEC)
        self.memory = Memory()
        self.words = zeros(self.header[Header.WORD_COUNT])
        self.base = self.memory.keep(self.words)
        # For timing: [0, address, the value there that leads down the slowest path].
        self.slowest: list[list[int]] = []
        self.sampled_slots = 0
        self.is_single = False  # whether a stage needs one frame at a time
        self.transforms: list[tuple[int, list[int]]] = []  # each one's address and record
        self._buffers: dict[int, int] = {}

    def seek(self, cell: int) -> None:
        self._first, self._used, self._ahead = cell, 0, array("i")

    def tell(self) -> int:
        return self._first + self._used

    def _read_ahead(self) -> None:
        self.seek(self.tell())
        data = self._file.read(PROGRAM, 4 * self._first)
        check(len(data) >= 4)
        self._ahead = array("i", data[: len(data) & ~3] if len(data) & 3 else data)

    def cells(self, count: int) -> "array[int]":
        cells, done = zeros(count), 0
        while done < count:
            if self._used == len(self._ahead):
                self._read_ahead()
            more = self._ahead[self._used : self._used + count - done]
            cells[done : done + len(more)] = more
            done += len(more)
            self._used += len(more)
        return cells

    def cell(self) -> int:
        if self._used == len(self._ahead):
            self._read_ahead()
        self._used += 1
        return self._ahead[self._used - 1]

    def number(self, lowest: int, highest: int) -> int:
        value = self.cell()
        check(lowest <= value <= highest)
        return value

    def count(self, most: int) -> range:
        return range(self.number(0, most))

    def table(self, most_bytes: int) -> bytes:
        size = self.number(0, most_bytes)
        return bytes(self.cells((size + 3) // 4))[:size]

    def record(self, spec: "tuple[int, ...]") -> "list[int]":
        # As it will be in memory, with 0 for NEXT. fields.py describes the kinds of field.
        record, numbers = [0], iter(spec)
        for kind, first, second in zip(numbers, numbers, numbers):
            if kind == CELL:
                value = self.cell()
            elif kind == NUMBER:
                value = self.number(first, second)
            elif kind == SLOT:
                value = self.code_address(self.number(0, SLOTS - 1 + MAX_BUFFERS * first))
            elif kind == STREAM:
                record += self._stream(self.number(0, SLOTS - 1 + MAX_BUFFERS))
                continue
            elif kind == SOURCE or kind == TARGET:
                value = self.number(0, 4 * len(self.words) - first)
                if value or not second:
                    is_signal = value >> 2 >= Word.CELLS or (
                        first == 4 and value >> 2 in (Word.WANT, Word.RESET)
                    )
                    check(value % min(first, 4) == 0 and (kind == SOURCE or is_signal))
                    value += self.base
            else:
                value = first if kind == STATE else self.base + 4 * first
            record.append(value)
        return record

    def records(self, spec: "tuple[int, ...]", most: int) -> "list[list[int]]":
        return [self.record(spec) for _ in self.count(most)]

    def code_address(self, slot: int) -> int:
        if slot < SLOTS:
            return self.base + 4 * Word.FRAME + 2 * slot
        if slot not in self._buffers:
            self._buffers[slot] = self.memory.keep(zeros(MAX_RUN_FRAMES // 2))
        return self._buffers[slot]

    def _stream(self, slot: int) -> "list[int]":
        if slot < self.sampled_slots:
            return [2 * slot, self.base + 4 * Word.FRAMES, 2 * self.sampled_slots]
        return [self.code_address(slot), self.base + 4 * Word.ZERO, 2 * (slot >= SLOTS)]

    def curve(self) -> "list[int]":
        count = self.number(1, 255)
        segments = self.cells(Segment.CELLS * count) + array("i", (CODE_COUNT,))
        index = bytearray((CODE_COUNT >> 4) + 1)
        check(segments[0] == 0)
        for number in range(count):
            first, end = segments[Segment.CELLS * number], segments[Segment.CELLS * (number + 1)]
            check(first < end <= CODE_COUNT)
            for at in range(first + 15 >> 4, end + 15 >> 4):
                index[at] = number
        return [self.memory.keep(segments), self.memory.keep(index)]

    def check_inside(self, address: int, size_bytes: int) -> None:
        check(address + size_bytes <= self.base + 4 * len(self.words))

    def note_slowest(self, address: int, spec: "tuple[int, ...]") -> None:
        for cell in range(len(spec) // 3):
            if spec[3 * cell] == STATE and spec[3 * cell + 2] >= 0:
                self.slowest.append([0, address + 4 + 4 * cell, spec[3 * cell + 2]])
