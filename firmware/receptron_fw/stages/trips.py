# Keeps the scans around the moment when a latch was last set. It sees each block before the kernel.
from ..layout import COUNTER_MASK, MAX_SCOPE_BYTES, RUNNING, STEP_BYTES, Scope, Trips, Word
from ..program import check
from ..scope import Ring, keep, notice_gap
from ..viper import ptr32, step, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..engine import Engine


@step
def run(i: int) -> int:
    r = ptr32(ptr32(i)[Trips.WAITING])
    trips = ptr32(i)
    words = ptr32(r[Scope.WORDS])
    if words[Word.LEFT]:
        return STEP_BYTES
    i = words[Word.LATCHED] & ~trips[Trips.LATCHED]
    trips[Trips.LATCHED] = words[Word.LATCHED]
    if i and r[Scope.ROOM] < 0:
        r[Scope.ROOM] = r[Scope.AFTER]
        r[Scope.CAUSE] = i
    notice_gap(r, 0)
    keep(r, words[Word.FRAMES], words[Word.FRAME_COUNT])
    if r[Scope.ENDING]:
        i = trips[Trips.KEPT]
        trips[Trips.KEPT] = trips[Trips.WAITING]
        trips[Trips.WAITING] = i
        trips[Trips.COUNT] = trips[Trips.COUNT] + 1 & COUNTER_MASK
        r = ptr32(i)
        r[Scope.ROOM] = -1
        r[Scope.FILLED] = 0
        r[Scope.ENDING] = RUNNING
    return STEP_BYTES


class Keeper:
    def __init__(self, engine: "Engine", before_frames: int, after_frames: int) -> None:
        size = before_frames + after_frames
        check(0 < size * engine.words[Word.STRIDE] <= MAX_SCOPE_BYTES)
        self._rings = Ring(engine, size, after_frames), Ring(engine, size, after_frames)
        self._state = state = zeros(Trips.CELLS)
        state[Trips.WAITING], state[Trips.KEPT] = (ring.address for ring in self._rings)
        state[Trips.LATCHED] = -1  # one that outlasted a restart is not a new trip
        self.address = engine.memory.keep(state)

    def last(self) -> "tuple[int, Ring]":
        # How many it has kept, and the last of them.
        count = self._state[Trips.COUNT]
        return count, self._rings[~count & 1]
