# Times an engine that has no pins, which leaves it unfit for other use. Interrupts wait while the
# clock runs, so it runs in short bursts.
from array import array

from . import kernel
from .engine import step
from .kernel import run
from .program import FRAME, MISSING, ZERO, check
from .viper import Memory, const, micropython, ptr16, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine
    from .hardware import Hardware

_BURST_FRAMES = const(16)
# As in engine.py
_KERNEL = const(1)
_SLOTS = const(3)
_WIDTH = const(4)
_STRAIN = const(5)
_DIRTY = const(3)


@micropython.viper
def _strain(stages: ptr32, row: ptr16) -> object:
    # Sets every stage up for its slowest path.
    store = ptr32(stages[_STRAIN])
    while store[0]:
        ptr32(store[1])[0] = store[2]
        store = ptr32(store[0])
    for slot in range(stages[_WIDTH]):
        ptr16(stages[_SLOTS])[slot] = row[slot]
    ptr32(stages[_KERNEL])[_DIRTY] = 3  # for lists and logic


def _kernel_ns(
    engine: "Engine", hardware: "Hardware", frames: "array[int]", count: int, width: int
) -> int:
    # For all the frames, less the cost of the calls.
    memory, words = Memory(), engine.words
    address, total_ns = memory.keep(frames), 0
    words[kernel.STRIDE] = 2 * width
    for first in range(0, count, _BURST_FRAMES):
        words[kernel.FRAMES] = address + 2 * width * first
        words[kernel.COUNT] = min(_BURST_FRAMES, count - first)
        total_ns += hardware.time_ns(run, engine.base)
        words[kernel.COUNT] = 0
        total_ns -= hardware.time_ns(run, engine.base)
    return max(0, total_ns)


def worst_frame_ns(engine: "Engine", hardware: "Hardware") -> int:
    # On the two frames that differ most, turn about.
    width = engine.sampling.width
    if engine.sampling.direct:
        return _kernel_ns(engine, hardware, array("H", engine.busiest * 48), 96, width) // 96
    memory, worst_ns = Memory(), 0
    frames = memory.keep(array("H", engine.busiest))
    for number in range(6):
        _strain(engine.stages, frames + 2 * width * (number & 1))
        worst_ns = max(worst_ns, hardware.time_ns(step, engine.stages))
    return worst_ns


def mean_frame_ns(engine: "Engine", hardware: "Hardware", data: bytes) -> "dict[str, int]":
    # On up to 128 given frames: the kernel alone, and every stage with a call for each frame.
    width = engine.sampling.width
    count = len(data) // (2 * width)
    rows = array("H", data[: 2 * width * count])
    check(0 < count <= 128 and max(rows) <= MISSING)
    size = ZERO + 1 - FRAME  # the slots, in words
    slots, whole_ns = zeros(count * size), 0
    for row in range(count):
        for slot in range(width):
            engine.set_slot(slot, rows[row * width + slot])
        whole_ns += hardware.time_ns(step, engine.stages)
        slots[row * size : (row + 1) * size] = engine.words[FRAME : ZERO + 1]
    return {
        "kernel": _kernel_ns(engine, hardware, slots, count, 2 * size) // count,
        "whole": whole_ns // count,
    }
