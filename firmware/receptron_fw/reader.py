# Reads a program's 32-bit words. Viper checks no bounds, so every number that becomes an address,
# a count or a divisor is checked here as it is read.
from array import array

from .program import FIRST_FREE, FRAME, LAYOUT, MAX_WORDS, RESET, SLOTS, WANT, Refused, check
from .store import PROGRAM, File
from .viper import Memory, zeros


class Reader:
    def __init__(self, file: File) -> None:
        self._file = file
        self.seek(0)
        if self.any() != LAYOUT:
            raise Refused("the program was built for other firmware; run `receptron flash`")
        self._length = self.number(3, 0xFFFF)
        self.memory = Memory()
        self.words = zeros(self.number(FIRST_FREE, MAX_WORDS))
        self.base = self.memory.keep(self.words)
        self.slot_count = SLOTS
        # Stores that force each stage down its slowest path, for timing: [address, value].
        self.strain: list[list[int]] = []

    def seek(self, cell: int) -> None:
        self._first, self._used, self._ahead = cell, 0, array("i")

    def tell(self) -> int:
        return self._first + self._used

    def _read_ahead(self) -> None:
        self.seek(self.tell())
        data = self._file.read(PROGRAM, 4 * self._first)
        check(len(data) >= 4)
        self._ahead = array("i", data[: len(data) & ~3])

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

    def any(self) -> int:
        if self._used == len(self._ahead):
            self._read_ahead()
        self._used += 1
        return self._ahead[self._used - 1]

    def number(self, low: int, high: int) -> int:
        value = self.any()
        if not low <= value <= high:
            check(False)
        return value

    def each(self, most: int) -> range:
        return range(self.number(0, most))

    def table(self, most: int) -> bytes:
        size = self.number(0, most)
        return bytes(self.cells((size + 3) // 4))[:size]

    def slot(self) -> int:
        return self.number(0, self.slot_count - 1)

    def slot_address(self) -> int:
        return self.base + 4 * FRAME + 2 * self.slot()

    def source(self, size_bytes: int = 4, alignment: int = 4) -> int:
        # The address of something in the words, given as a byte offset.
        offset = self.number(0, 4 * len(self.words) - size_bytes)
        check(offset % alignment == 0)
        return self.base + offset

    def target(self) -> int:
        # As source, for a word that will be written: never the kernel's own, nor a code.
        word = self.source() - self.base >> 2
        check(word >= FIRST_FREE or word in (WANT, RESET))
        return self.base + 4 * word

    def finish(self) -> None:
        check(self.tell() == self._length)
