# Copies chosen words into a ring as numbered records, for the foreground to send. When the ring
# is full the record is dropped, and its number shows the gap: no decision waits for a reader.
from .layout import COUNTER_MASK, STEP_BYTES, Recording
from .program import Refused
from .viper import Memory, const, ptr32, step, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from .engine import Engine

RING_CELLS = const(1024)


@step
def record(r: ptr32) -> int:
    i = r[Recording.HEAD]
    watch = ptr32(r[Recording.WATCHED])
    ring = ptr32(r[Recording.RING])
    ring[i] = r[Recording.NUMBER]
    differs = 0
    if not r[Recording.CHANGES_ONLY] or not r[Recording.NUMBER]:
        differs = 1
    r[Recording.NUMBER] = r[Recording.NUMBER] + r[Recording.STEP] & COUNTER_MASK
    while watch[0]:
        i += 1
        word = ptr32(watch[1])[0]
        ring[i] = word
        differs |= word ^ watch[2]
        watch[2] = word
        watch = ptr32(watch[0])
    i = 0 if i + 1 == r[Recording.END] else i + 1
    if differs and i != r[Recording.TAIL]:
        r[Recording.HEAD] = i
        i += r[Recording.WIDTH]
        r[Recording.IS_FULL] = int((0 if i == r[Recording.END] else i) == r[Recording.TAIL])
    return STEP_BYTES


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
        self._state = state = zeros(Recording.CELLS)
        state[Recording.WATCHED] = memory.chain([[0, engine.base + 4 * word, 0] for word in watch])
        state[Recording.RING], state[Recording.END] = memory.keep(ring), self._end
        state[Recording.WIDTH], state[Recording.STEP] = width, every_frames or 1
        state[Recording.CHANGES_ONLY] = not every_frames
        self.step, self.address = record, memory.keep(state)

    def close(self) -> None:
        pass

    def full(self) -> bool:
        return bool(self._state[Recording.IS_FULL])

    def take(self, most_cells: int = RING_CELLS) -> "array[int]":
        # Whole records, oldest first. Safe against the interrupt, which only moves the head.
        tail, head = self._state[Recording.TAIL], self._state[Recording.HEAD]
        end = head if head >= tail else self._end
        end = min(end, tail + max(1, most_cells // self._width) * self._width)
        cells = self._ring[tail:end]
        self._state[Recording.TAIL], self._state[Recording.IS_FULL] = end % self._end, 0
        return cells
