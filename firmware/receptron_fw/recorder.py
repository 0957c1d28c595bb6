# Copies chosen words into a ring as numbered records, for the foreground to send. When the ring
# is full the record is dropped, and its number shows the gap: no decision waits for a reader.
from array import array

from .layout import COUNTER_MASK
from .program import Refused
from .viper import Memory, const, micropython, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine

_WATCH = const(0)
_RING = const(1)
_END = const(2)  # all in cells of the ring
_WIDTH = const(3)
_HEAD = const(4)
_TAIL = const(5)
_STEP = const(6)  # frames from one call to the next
_NUMBER = const(7)
_CHANGES_ONLY = const(8)

RING_CELLS = const(1024)


@micropython.viper
def record(r: ptr32) -> int:
    # Returns whether the ring has room for another record.
    watch = ptr32(r[_WATCH])
    ring = ptr32(r[_RING])
    at = r[_HEAD]
    ring[at] = r[_NUMBER]
    differs = 0
    if not r[_CHANGES_ONLY] or not r[_NUMBER]:
        differs = 1
    r[_NUMBER] = r[_NUMBER] + r[_STEP] & COUNTER_MASK
    while watch[0]:
        at += 1
        word = ptr32(watch[1])[0]
        ring[at] = word
        differs |= word ^ watch[2]
        watch[2] = word
        watch = ptr32(watch[0])
    if not differs:
        return 1
    at += 1
    if at == r[_END]:
        at = 0
    if at == r[_TAIL]:
        return 0
    r[_HEAD] = at
    return int((at + r[_WIDTH]) % r[_END] != r[_TAIL])


class Recorder:
    def __init__(
        self, engine: "Engine", watch: "list[int]", every_frames: int, ring: "array[int]"
    ) -> None:
        # With every_frames = 0, it sees every frame and keeps those in which a word changed.
        if not (len(watch) < 256 and all(0 <= word < len(engine.words) for word in watch)):
            raise Refused("those words cannot be watched")
        self._memory = memory = Memory()
        self._width = width = 1 + len(watch)
        self._ring, self._end = ring, len(ring) // width * width
        chain = memory.chain([[0, engine.base + 4 * word, 0] for word in watch])
        self._state = array("i", (chain, memory.keep(self._ring), self._end, width, 0, 0))
        self._state += array("i", (every_frames or 1, 0, not every_frames))
        self.address = memory.keep(self._state)

    def full(self) -> bool:
        return (self._state[_HEAD] + self._width) % self._end == self._state[_TAIL]

    def take(self, most_cells: int = RING_CELLS) -> "array[int]":
        # Whole records, oldest first. Safe against the interrupt, which only moves the head.
        tail, head = self._state[_TAIL], self._state[_HEAD]
        end = head if head >= tail else self._end
        end = min(end, tail + max(1, most_cells // self._width) * self._width)
        cells = self._ring[tail:end]
        self._state[_TAIL] = end % self._end
        return cells
