# Plays rows from the host through an engine that has no pins, and records what changes.
from array import array

from . import store
from .layout import (
    FOR_OUTPUTS,
    FOR_STEADY,
    JOINS,
    MAX_RUN_FRAMES,
    MISSING,
    UNCHANGED,
    Recording,
    Row,
    Word,
)
from .program import Refused
from .recorder import RING_CELLS, Recorder, record
from .viper import Memory, const, inline, micropython, ptr16, ptr32, run_steps, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .engine import Engine
    from .upload import Upload

_BURST_FRAMES = const(32)  # native code starves USB, so it runs in short bursts
_BURSTS = const(64)


# The player's state.
_WORDS = const(0)
_STEPS = const(1)
_RECORDER = const(2)
_SCANS = const(3)
_WIDTH = const(4)
_EVERY_FRAMES = const(5)
_UNTIL_RECORD = const(6)


@inline
def _decide(player: ptr32, words: ptr32, count: int) -> int:
    # The frames that have been gathered. Returns how many are left.
    if count:
        words[Word.FRAMES] = player[_SCANS]
        words[Word.FRAME_COUNT] = count
        run_steps(player[_STEPS])
    return 0


@micropython.viper
def _play(player: ptr32, rows: ptr16, cells: int) -> int:
    # Returns the cell where it had to pause.
    words = ptr32(player[_WORDS])
    slots = ptr16(player[_WORDS] + 4 * Word.FRAME)
    sampled = words[Word.STRIDE] >> 1
    frames_left = _BURST_FRAMES
    at = count = 0
    while at < cells and frames_left:
        if rows[at + Row.FRAME_COUNT]:
            rows[at + Row.FRAME_COUNT] -= 1
            frames_left -= 1
            if not rows[at + Row.CELLS] & JOINS:
                count = _decide(player, words, count)
            if rows[at + Row.UNLATCH]:
                words[Word.UNLATCH] = rows[at + Row.UNLATCH]
                words[Word.DIRTY] |= FOR_OUTPUTS
            scan = ptr16(player[_SCANS] + 2 * sampled * count)
            for i in range(player[_WIDTH]):
                code = rows[at + Row.CELLS + i] & ~JOINS
                code = code if code <= UNCHANGED else MISSING
                if i < sampled:
                    scan[i] = code
                elif not count and code != slots[i]:
                    slots[i] = code
                    words[Word.DIRTY] |= FOR_STEADY
            count += 1
            player[_UNTIL_RECORD] -= 1
            if not player[_UNTIL_RECORD]:
                player[_UNTIL_RECORD] = player[_EVERY_FRAMES]
                count = _decide(player, words, count)
                for i in range(sampled):
                    slots[i] = scan[i]
                record(player[_RECORDER])
                if ptr32(player[_RECORDER])[Recording.IS_FULL]:
                    frames_left = 0
        if not rows[at + Row.FRAME_COUNT]:
            at += Row.CELLS + player[_WIDTH]
    count = _decide(player, words, count)
    return at


class Replay:
    def __init__(
        self,
        upload: "Upload",
        watch: "list[int]",
        compact: "bool | None",
        every_frames: int,
        beside: "Engine | None",
    ) -> None:
        # With compact tables if the others do not fit beside the live ones. Both decide alike.
        from . import loader
        from .upload import require_spare_memory

        if not 1 <= every_frames <= MAX_RUN_FRAMES:
            raise ValueError
        file = store.File(upload.read).checked(store.TAUGHT, store.PROGRAM)
        taught = loader.read_taught(file)
        engine = None
        if not compact:
            try:
                engine = loader.load(file, compact, taught, RING_CELLS, beside)
                require_spare_memory()
            except MemoryError:
                if engine:
                    engine.memory.release()
                engine = None
        upload.read_once = True
        self.engine = engine or loader.load(file, True, taught, RING_CELLS, beside)
        upload.drop()
        self._recorder = Recorder(self.engine, watch, 0, self.engine.ring)
        engine = self.engine
        scans = engine.memory.keep(zeros(every_frames * engine.sampling.scan_width // 2 + 1))
        state = engine.base, engine.entry, self._recorder.address, scans, engine.sampling.width
        self._player = engine.memory.keep(array("i", state + (every_frames, every_frames)))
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
        self._at += 2 * _play(self._player, rest, cells)

    def play(self, between_bursts: "Callable[[], None]") -> "array[int]":
        # For a while, or until the rows run out. Returns the records.
        recorder = self._recorder
        for _ in range(_BURSTS):
            if self.done() or recorder.full():
                break
            between_bursts()
            self.burst()
        return recorder.take() + recorder.take()
