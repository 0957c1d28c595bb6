# Plays rows from the host through an engine that has no pins, and records what changes.
from . import store
from .engine import step
from .program import Refused
from .recorder import RING_CELLS, Recorder, record
from .viper import Memory, const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from .upload import Upload

_BURST_FRAMES = const(32)  # native code starves USB, so it runs in short bursts
_BURSTS = const(64)
# An engine's stages, and the kernel's words
_KERNEL = const(1)
_SLOTS = const(3)
_WIDTH = const(4)
_DIRTY = const(3)
_UNLATCH = const(24)


@micropython.viper
def _play(address: int, rows: ptr16, cells: int, recorder: int, most_frames: int) -> int:
    # A row is [frames, latches to reset, slots...]. Returns the cell where it had to pause.
    stages = ptr32(address)
    words = ptr32(stages[_KERNEL])
    slots = ptr16(stages[_SLOTS])
    width = stages[_WIDTH]
    at = 0
    while at < cells and most_frames:
        if rows[at]:
            rows[at] -= 1
            most_frames -= 1
            if rows[at + 1]:
                words[_UNLATCH] = rows[at + 1]
                words[_DIRTY] |= 1
            for i in range(width):
                code = rows[at + 2 + i]
                slots[i] = code if code <= 4097 else 4096
            step(address)
            if not int(record(recorder)):
                most_frames = 0
        if not rows[at]:
            at += 2 + width
    return at


class Replay:
    def __init__(self, upload: "Upload", watch: "list[int]", compact: "bool | None") -> None:
        # With compact tables if the others do not fit beside the live ones. Both decide alike.
        from . import loader
        from .upload import require_spare_memory

        file = store.File(upload.read).checked(store.TAUGHT, store.PROGRAM)
        taught = loader.read_taught(file)
        engine = None
        if not compact:
            try:
                engine = loader.load(file, compact, taught, RING_CELLS)
                require_spare_memory()
            except MemoryError:
                if engine:
                    engine.memory.release()
                engine = None
        upload.read_once = True
        self.engine = engine or loader.load(file, True, taught, RING_CELLS)
        upload.drop()
        self._recorder = Recorder(self.engine, watch, 0, self.engine.ring)
        self._rows, self._at = bytearray(), 0

    def add(self, rows: bytes) -> None:
        if len(rows) % (4 + 2 * self.engine.sampling.width):
            raise Refused("those rows do not fit the program")
        self._rows, self._at = bytearray(rows), 0

    def done(self) -> bool:
        return self._at == len(self._rows)

    def burst(self) -> None:
        memory = Memory()
        rest, cells = memory.keep(self._rows) + self._at, len(self._rows) - self._at >> 1
        recorder = self._recorder.address
        self._at += 2 * _play(self.engine.stages, rest, cells, recorder, _BURST_FRAMES)

    def play(self) -> "array[int]":
        # For a while, or until the rows run out. Returns the records.
        recorder = self._recorder
        for _ in range(_BURSTS):
            if self.done() or recorder.full():
                break
            self.burst()
        return recorder.take() + recorder.take()
