# Reads a program: 32-bit words, then a JSON text that names things. Viper checks no bounds, so
# every number that becomes an address, a count or a divisor is checked here as it is read.
import json
import struct
from array import array

from .viper import Memory, const, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LAYOUT = const(1)

TOP_CODE = const(4095)
MISSING = const(4096)  # the code of an input that has no value
UNCHANGED = const(4097)  # in a fed input's slot: nothing new came during this frame
MAX_FRAMES = const(1 << 29)  # the longest duration

# All of an engine's signals are words of one array, which kernel.py keeps its own state in too.
WANT = const(28)  # bit n: output n's `when` holds; bit 16 + n: it is invalid
RESET = const(29)
ON = const(30)
ONES = const(32)
LEVELS_SET = const(33)  # stands in for the GPIO register while an engine has no pins
ZERO = const(35)
FRAME = const(36)  # 16-bit slots: the frame as it came, then the codes derived from it
SLOTS = const(48)
FIRST_FREE = const(FRAME + SLOTS // 2)
MAX_WORDS = const(1024)


class Refused(Exception):
    # A request that the board declines, with the reason in words. Nothing has changed.
    pass


def about(program: "bytes | memoryview") -> "Any":
    return json.loads(bytes(program[4 * struct.unpack_from("<H", program, 4)[0] :]))


def check(holds: object) -> None:
    if not holds:
        raise Refused("the program is damaged")


class Reader:
    def __init__(self, program: "bytes | memoryview") -> None:
        check(len(program) >= 12)
        layout, length, word_count = struct.unpack_from("<3i", program)
        if layout != LAYOUT:
            raise Refused("the program was built for other firmware; run `receptron flash`")
        check(3 <= length <= min(len(program) // 4, 0xFFFF))
        check(FIRST_FREE <= word_count <= MAX_WORDS)
        self._program = program
        self._at, self._end = 12, 4 * length
        self.memory = Memory()
        self.words = zeros(word_count)
        self.base = self.memory.keep(self.words)
        self.slot_count = SLOTS
        # Stores that force each stage down its slowest path, for timing: [address, value].
        self.strain: list[list[int]] = []

    def cells(self, count: int) -> "array[int]":
        self._at += 4 * count
        check(self._at <= self._end)
        return array("i", bytes(self._program[self._at - 4 * count : self._at]))

    def any(self) -> int:
        self._at += 4
        check(self._at <= self._end)
        value: int = struct.unpack_from("<i", self._program, self._at - 4)[0]
        return value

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
        check(self._at == self._end)
