# Times an engine that has no pins, which leaves it unfit for other use. Interrupts wait while the
# clock runs, so it runs in short bursts.
from array import array

from . import kernel
from .engine import step
from .kernel import run
from .program import FIRST_FREE, FRAME, MISSING, SLOTS, Refused, check
from .viper import Memory, const, micropython, ptr16, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .engine import Engine
    from .hardware import Hardware

_BURST_FRAMES = const(16)
# What an interrupt costs besides the engine, at 125 MHz, and the share of time that may go to
# the worst case. The rest keeps the link and Ctrl-C alive.
_ENTRY_NS = const(12_000)
_STAGED_ENTRY_NS = const(24_000)
_GATHER_NS = const(4_000)
_MOST_PERCENT = const(95)
_BLOCK_NS = const(42_000)  # the longest block that the host asks for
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
    if engine.direct:
        return _kernel_ns(engine, hardware, array("H", engine.busiest * 48), 96, width) // 96
    memory, worst_ns = Memory(), 0
    frames = memory.keep(array("H", engine.busiest))
    for number in range(6):
        _strain(engine.stages, frames + 2 * width * (number & 1))
        worst_ns = max(worst_ns, hardware.time_ns(step, engine.stages))
    return worst_ns


def check_speed(engine: "Engine", hardware: "Hardware", clock_mhz: int) -> int:
    # Returns the worst frame's time, or refuses with the rate that would work.
    worst_ns = worst_frame_ns(engine, hardware)
    entry_ns = (_ENTRY_NS if engine.direct else _STAGED_ENTRY_NS) * 125 // clock_mhz
    frame_ns = worst_ns + (0 if engine.direct else _GATHER_NS * 125 // clock_mhz)

    def keeps_up(period_ns: int) -> bool:
        # A handler that runs late takes several blocks at a time, unless they are long.
        block_frames = _BLOCK_NS // period_ns
        share_ns = entry_ns // (8 * block_frames) if block_frames > 1 else entry_ns
        return (frame_ns + share_ns) * 100 <= period_ns * _MOST_PERCENT

    if keeps_up(engine.sampling.frame_ns):
        return worst_ns
    rate_hz = 10**9 // engine.sampling.frame_ns
    while True:
        step_hz = 10 ** max(0, len(str(rate_hz - 1)) - 2)
        rate_hz = (rate_hz - 1) // step_hz * step_hz
        # With a little to spare, and clear of the point where blocks get smaller.
        if rate_hz <= 1 or all(keeps_up(10**7 // rate_hz * share) for share in (96, 101)):
            raise Refused(
                "too slow: its worst frame takes %d.%d us on this board; rate_hz = %d would work"
                % (worst_ns // 1000, worst_ns // 100 % 10, rate_hz)
            )


def mean_frame_ns(engine: "Engine", hardware: "Hardware", data: bytes) -> "dict[str, int]":
    # On up to 128 given frames: the kernel alone, and every stage with a call for each frame.
    width = engine.sampling.width
    count = len(data) // (2 * width)
    rows = array("H", data[: 2 * width * count])
    check(0 < count <= 128 and max(rows) <= MISSING)
    slots, whole_ns = zeros(count * SLOTS // 2), 0
    for at in range(0, len(rows), width):
        for slot in range(width):
            engine.set_slot(slot, rows[at + slot])
        whole_ns += hardware.time_ns(step, engine.stages)
        first = at // width * SLOTS // 2
        slots[first : first + SLOTS // 2] = engine.words[FRAME:FIRST_FREE]
    return {
        "kernel": _kernel_ns(engine, hardware, slots, count, SLOTS) // count,
        "whole": whole_ns // count,
    }
