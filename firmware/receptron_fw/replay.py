# Plays rows from the host through an engine that has no pins, and records what changes.
from . import store
from .engine import step
from .layout import FOR_LOGIC, MISSING, UNCHANGED, Row, Word
from .program import Refused
from .recorder import RING_CELLS, Recorder, record
from .viper import Memory, const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from .upload import Upload

_BURST_FRAMES = const(32)  # native code starves USB, so it runs in short bursts
_BURSTS = const(64)


@micropython.viper
def _play(calls: object, words: ptr32, slots: ptr16, rows: ptr16, cells: int, recorder: int) -> int:
    # Returns the cell where it had to pause.
    width = words[Word.STRIDE] >> 1
    frames_left = _BURST_FRAMES
    at = 0
    while at < cells and frames_left:
        if rows[at + Row.FRAME_COUNT]:
            rows[at + Row.FRAME_COUNT] -= 1
            frames_left -= 1
            if rows[at + Row.UNLATCH]:
                words[Word.UNLATCH] = rows[at + Row.UNLATCH]
                words[Word.DIRTY] |= FOR_LOGIC
            for i in range(width):
                code = rows[at + Row.CELLS + i]
                slots[i] = code if code <= UNCHANGED else MISSING
            step(calls)
            if not int(record(recorder)):
                frames_left = 0
        if not rows[at + Row.FRAME_COUNT]:
            at += Row.CELLS + width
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
        if len(rows) % (2 * (Row.CELLS + self.engine.sampling.width)):
            raise Refused("those rows do not fit the program")
        self._rows, self._at = bytearray(rows), 0

    def done(self) -> bool:
        return self._at == len(self._rows)

    def burst(self) -> None:
        memory = Memory()
        rest, cells = memory.keep(self._rows) + self._at, len(self._rows) - self._at >> 1
        engine, recorder = self.engine, self._recorder.address
        self._at += 2 * _play(engine.calls, engine.base, engine.slots, rest, cells, recorder)

    def play(self) -> "array[int]":
        # For a while, or until the rows run out. Returns the records.
        recorder = self._recorder
        for _ in range(_BURSTS):
            if self.done() or recorder.full():
                break
            self.burst()
        return recorder.take() + recorder.take()
