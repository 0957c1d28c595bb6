# Times an engine that has no pins, which leaves it unfit for other use. Interrupts wait while the
# clock runs, so it runs in short bursts.
from array import array

from .engine import step
from .kernel import run
from .layout import FOR_LISTS, FOR_LOGIC, MISSING, Word
from .program import check
from .viper import Memory, const, micropython, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine
    from .hardware import Hardware

_BURST_FRAMES = const(16)


@micropython.viper
def _set_slowest(store: ptr32) -> object:
    while store[0]:
        ptr32(store[1])[0] = store[2]
        store = ptr32(store[0])


def _kernel_ns(
    engine: "Engine", hardware: "Hardware", frames: "array[int]", count: int, width: int
) -> int:
    # For all the frames, less the cost of the calls.
    memory, words = Memory(), engine.words
    address, total_ns = memory.keep(frames), 0
    words[Word.STRIDE] = 2 * width
    for first in range(0, count, _BURST_FRAMES):
        words[Word.FRAMES] = address + 2 * width * first
        words[Word.FRAME_COUNT] = min(_BURST_FRAMES, count - first)
        total_ns += hardware.time_ns(run, engine.base)
        words[Word.FRAME_COUNT] = 0
        total_ns -= hardware.time_ns(run, engine.base)
    engine.decide_from_slots()
    return max(0, total_ns)


def worst_frame_ns(engine: "Engine", hardware: "Hardware") -> int:
    # On the two frames that differ most, turn about.
    width = engine.sampling.width
    if engine.sampling.is_direct:
        return _kernel_ns(engine, hardware, array("H", engine.busiest * 48), 96, width) // 96
    worst_ns = 0
    for number in range(6):
        _set_slowest(engine.slowest)
        for slot in range(width):
            engine.set_slot(slot, engine.busiest[width * (number & 1) + slot])
        engine.words[Word.DIRTY] = FOR_LOGIC | FOR_LISTS
        worst_ns = max(worst_ns, hardware.time_ns(step, engine.calls))
    return worst_ns


def mean_frame_ns(engine: "Engine", hardware: "Hardware", data: bytes) -> "dict[str, int]":
    # On up to 128 given frames: the kernel alone, and every stage with a call for each frame.
    width = engine.sampling.width
    count = len(data) // (2 * width)
    rows = array("H", data[: 2 * width * count])
    check(0 < count <= 128 and max(rows) <= MISSING)
    size = Word.ZERO + 1 - Word.FRAME  # the slots, in words
    slots, whole_ns = zeros(count * size), 0
    for row in range(count):
        for slot in range(width):
            engine.set_slot(slot, rows[row * width + slot])
        whole_ns += hardware.time_ns(step, engine.calls)
        slots[row * size : (row + 1) * size] = engine.words[Word.FRAME : Word.ZERO + 1]
    return {
        "kernel": _kernel_ns(engine, hardware, slots, count, 2 * size) // count,
        "whole": whole_ns // count,
    }
