# Times an engine that has no pins, which leaves it unfit for other use. Interrupts wait while the
# clock runs, so it runs in short bursts.
from array import array

from .layout import FOR_ALL, FOR_STEADY, MAX_FRAMES, MISSING, Header, Window, Word
from .linker import link
from .pace import Load, load_of
from .program import check
from .reader import store_32
from .viper import Memory, const, micropython, ptr32, run_steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine
    from .hardware import Workshop

_BURST_FRAMES = const(16)
_REPEATS = const(4)


@micropython.viper
def _set_slowest(store: ptr32) -> object:
    while store[0]:
        ptr32(store[1])[0] = store[2]
        store = ptr32(store[0])


class Stopwatch:
    def __init__(self, engine: "Engine", workshop: "Workshop") -> None:
        self._engine, self._workshop, self._memory = engine, workshop, Memory()
        nothing = link(self._memory, [], engine.entry)
        self._call_ns = sum(workshop.time_ns(run_steps, nothing) for _ in range(16)) // 16

    def _steps_ns(self, steps: int, frames: int, count: int) -> int:
        words = self._engine.words
        words[Word.FRAMES], words[Word.FRAME_COUNT] = frames, count
        return self._workshop.time_ns(run_steps, steps) - self._call_ns

    def _frame_ns(self, codes: "list[int] | array[int]") -> int:
        engine = self._engine
        for slot, code in enumerate(codes):
            engine.set_slot(slot, code)
        return self._steps_ns(engine.entry, engine.slots, 1)

    def _scans(self, rows: "list[int] | array[int]") -> int:
        # The rows' sampled codes, as the ADC would leave them.
        width, count = self._engine.sampling.width, len(self._engine.sampling.channels)
        codes = [code for at, code in enumerate(rows) if at % width < count]
        return self._memory.keep(array("H", codes + [0]))

    def change_ns(self, window_frames: int) -> int:
        # A frame in which everything has changed, and the windows have this long to go.
        engine, worst_ns = self._engine, 0
        width = engine.sampling.width
        for number in range(_REPEATS):
            _set_slowest(engine.slowest)
            for window in engine.windows:
                store_32(window, Window.LEFT_FRAMES, window_frames)
            engine.words[Word.DIRTY], engine.words[Word.WAIT] = FOR_ALL, 1
            codes = engine.busiest[width * (number & 1) :][:width]
            worst_ns = max(worst_ns, self._frame_ns(codes))
        return worst_ns

    def _run_ns(self, number: int) -> "tuple[float, float]":
        # A frame's time and a run's, while the steady inputs stay as in one of the busiest frames.
        engine, width = self._engine, self._engine.sampling.width
        self._frame_ns(engine.busiest[width * number :][:width])
        scans = self._scans(engine.busiest * (1 + _BURST_FRAMES // 2))
        self._steps_ns(engine.entry, scans, 2)  # so that each run's first frame is a change too
        short_ns, long_ns = (
            sum(self._steps_ns(engine.entry, scans, count) for _ in range(_REPEATS)) / _REPEATS
            for count in (2, 2 + _BURST_FRAMES)
        )
        frame_ns = max(0, long_ns - short_ns) / _BURST_FRAMES
        return frame_ns, max(0, short_ns - 2 * frame_ns)

    def worst(self, clock_mhz: int = 0) -> Load:
        # On the two frames that differ most, turn about.
        engine, frame_ns, run_ns = self._engine, 0.0, 0.0
        ends_ns = self.change_ns(1) if engine.windows else 0
        change_ns = self.change_ns(MAX_FRAMES)
        if not engine.sampling.is_single:
            frame_ns, run_ns = max(self._run_ns(number) for number in range(2))
        times_ns = [frame_ns, run_ns, change_ns - frame_ns - run_ns, ends_ns - change_ns]
        clock_mhz = clock_mhz or engine.sampling.header[Header.CLOCK_MHZ]
        return load_of(engine.sampling, clock_mhz, [max(0, time_ns) for time_ns in times_ns])

    def mean_ns(self, data: bytes) -> "dict[str, int]":
        # A frame's, on up to 128 given ones: the kernel alone, less the cost of entering it; and
        # every step, a frame at a time.
        engine = self._engine
        words, width = engine.words, engine.sampling.width
        count = len(data) // (2 * width)
        rows = array("H", data[: 2 * width * count])
        check(0 < count <= 128 and max(rows) <= MISSING)
        kernel = link(self._memory, engine.steps[-len(engine.kernel_names) :], engine.entry)
        whole_ns = kernel_ns = 0
        slots = []
        for at in range(0, len(rows), width):
            whole_ns += self._frame_ns(rows[at : at + width])
            slots.append(words[Word.FRAME : Word.ZERO])
        # Steady inputs come a frame at a time, and sampled ones in blocks.
        burst = 1 if len(engine.kernel_names) > 1 else _BURST_FRAMES
        scans = self._scans(rows)
        for first in range(0, count, burst):
            words[Word.FRAME : Word.ZERO] = slots[first]
            words[Word.DIRTY] = FOR_STEADY * (burst == 1)
            frames = engine.slots if burst == 1 else scans + first * words[Word.STRIDE]
            kernel_ns += self._steps_ns(kernel, frames, min(burst, count - first))
            kernel_ns -= self._steps_ns(kernel, frames, 0)
        return {"kernel": max(0, kernel_ns) // count, "whole": max(0, whole_ns) // count}
