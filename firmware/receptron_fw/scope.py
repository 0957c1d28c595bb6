# Keeps scans in memory, for a host to fetch: as they come, or those around a trigger.
from .layout import FULL, INTERRUPTED, STEP_BYTES, TOO_BUSY, Atom, Sampler, Scope, Word
from .viper import Memory, const, inline, ptr16, ptr32, step, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine

_PIECE_BYTES = const(1080)


@inline
def notice_gap(r: ptr32, has_gap: int) -> None:
    # What is kept never has a gap in it.
    i = ptr32(r[Scope.WORDS])[Word.GAPS]
    if i ^ r[Scope.GAPS] or has_gap:
        r[Scope.GAPS] = i
        if r[Scope.ROOM] < 0:
            r[Scope.FILLED] = 0
        elif not r[Scope.ENDING]:
            r[Scope.ENDING] = INTERRUPTED


@inline
def keep(r: ptr32, source: int, count: int) -> None:
    # These scans, as far as there is room.
    if r[Scope.ENDING]:
        count = 0
    elif not r[Scope.ROOM] >> 31:
        if count >= r[Scope.ROOM]:
            count = r[Scope.ROOM]
            r[Scope.ENDING] = FULL
        r[Scope.ROOM] -= count
    i = r[Scope.FILLED] + count
    r[Scope.FILLED] = i if i - r[Scope.SIZE] >> 31 else r[Scope.SIZE]
    left_bytes = count * ptr32(r[Scope.WORDS])[Word.STRIDE]
    while left_bytes:
        target = r[Scope.HEAD]
        i = r[Scope.END] - target
        if left_bytes - i >> 31:
            i = left_bytes
        left_bytes -= i
        r[Scope.HEAD] = target + i if target + i ^ r[Scope.END] else r[Scope.RING]
        following = source + i
        while i:
            i -= 2
            ptr16(target + i)[0] = ptr16(source + i)[0]
        source = following


@step
def run(i: int) -> int:
    # It takes the recorder's place, and is called after every so many frames.
    r = ptr32(i)
    scope = r
    source = r[Scope.WORDS] + 4 * Word.FRAME
    count = r[Scope.EVERY_FRAMES]
    at_start = is_overwritten = 0
    if r[Scope.SAMPLER]:
        r = ptr32(r[Scope.SAMPLER])
        if r[Sampler.STRIKES] and not scope[Scope.ENDING]:  # deciding comes first
            scope[Scope.ENDING] = TOO_BUSY
        is_overwritten = int(2 * r[Sampler.WAITING_SCANS] > r[Sampler.RING_SCANS])
        source = r[Sampler.TAIL] - count * r[Sampler.STRIDE]
        if source < r[Sampler.RING]:
            at_start = (r[Sampler.TAIL] - r[Sampler.RING]) * r[Sampler.PER_STRIDE] >> 16
            source += r[Sampler.RING_END] - r[Sampler.RING]
        r = scope
    notice_gap(r, is_overwritten)
    count -= at_start
    while count:
        keep(r, source, count)
        count = at_start
        if at_start:
            source = ptr32(r[Scope.SAMPLER])[Sampler.RING]
            at_start = 0

    if r[Scope.ROOM] < 0 and r[Scope.TRIGGER]:
        i = 0
        r = ptr32(r[Scope.TRIGGER])
        while r[0]:
            i |= ptr32(r[Atom.SOURCE])[0] & r[Atom.MASK]
            r = ptr32(r[0])
        r = scope
        if r[Scope.IS_ARMED] and r[Scope.HAS_TRIGGERED] | i:
            r[Scope.ROOM] = r[Scope.AFTER]
        r[Scope.HAS_TRIGGERED] = 0
        r[Scope.IS_ARMED] = 0 if i or r[Scope.FILLED] < r[Scope.BEFORE] else 1
    return STEP_BYTES


class Ring:
    # A scope's memory. With no frames after a trigger it waits for none, and stops when it is full.
    def __init__(self, engine: "Engine", size_frames: int, after_frames: int) -> None:
        self.memory = Memory()
        self._scan_bytes = engine.words[Word.STRIDE]
        self._bytes = bytearray(size_frames * self._scan_bytes)
        self.state = state = zeros(Scope.CELLS)
        self.address = self.memory.keep(state)
        state[Scope.WORDS], state[Scope.GAPS] = engine.base, engine.words[Word.GAPS]
        state[Scope.RING] = state[Scope.HEAD] = self.memory.keep(self._bytes)
        state[Scope.END] = state[Scope.RING] + len(self._bytes)
        state[Scope.SIZE], state[Scope.AFTER] = size_frames, after_frames
        state[Scope.BEFORE] = size_frames - after_frames
        state[Scope.ROOM] = -1 if after_frames else size_frames

    def read(self, first_frame: int, most_frames: int) -> bytes:
        # From this place in the ring, as many as make a reply.
        first = first_frame % self.state[Scope.SIZE] * self._scan_bytes
        return bytes(self._bytes[first : first + min(most_frames * self._scan_bytes, _PIECE_BYTES)])

    def facts(self) -> "dict[str, int]":
        state = self.state
        return {
            "ending": state[Scope.ENDING],
            "frames": state[Scope.FILLED],
            "after": -1 if state[Scope.ROOM] < 0 else state[Scope.AFTER] - state[Scope.ROOM],
            "latches": state[Scope.CAUSE],
        }

    def kept(self, offset_frames: int) -> bytes:
        # Once it has stopped.
        state = self.state
        head = (state[Scope.HEAD] - state[Scope.RING]) // self._scan_bytes
        left = max(0, state[Scope.FILLED] - offset_frames)
        return self.read(head - left, left)
