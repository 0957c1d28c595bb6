# What is worked out from a frame before the kernel sees it: fed values held or gone stale,
# stuck sensors, weight and calibration curves, thresholds, and measures over windows.
from array import array

from . import kernel
from .program import MAX_FRAMES, TOP_CODE, UNCHANGED, check
from .viper import const, micropython, ptr8, ptr16, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .reader import Reader

HOLD = const(0)
STUCK = const(1)
CURVE = const(2)
THRESHOLD = const(3)
MEAN = const(4)
RMS = const(5)
PEAK_TO_PEAK = const(6)
RATE = const(7)
FREQUENCY = const(8)

MAX_WINDOW_FRAMES = const(1 << 17)  # keeps every sum within 31 bits
MAX_SPAN = const(1 << 19)

_TOP_CODE = const(4095)
_MISSING = const(4096)
_UNCHANGED = const(4097)

# Every record starts with these.
_KIND = const(1)
_CODE = const(2)  # address of the code that it reads
_TARGET = const(3)
# HOLD and STUCK
_LIMIT_FRAMES = const(4)
_AGE_FRAMES = const(5)
_TOLERANCE = const(6)
_ANCHOR = const(7)
_FAULTS = const(8)  # a word in which its bit is set while it has no value
_FAULT_BIT = const(9)
_FAULT_DIRTY = const(10)
# CURVE: segments of [first code, value there, 256 x slope], and a coarse index into them
_ADDEND = const(4)
_SEGMENTS = const(5)
_COARSE = const(6)
# THRESHOLD
_ABOVE = const(4)
_UP_TO = const(5)
_DIRTY = const(6)
# Windows. _CODE tells whether the source is valid, and _VALUE is linear in its unit.
_VALUE = const(4)
_LOW = const(5)
_HIGH = const(6)
_SIZE = const(7)
_ORIGIN = const(8)  # the measure that becomes code 0
_SHIFT = const(9)
_SPAN = const(10)  # and how far above it, shifted, the top code is
_EDGE_SHIFT = const(11)
_WINDOW = const(12)  # the running state, which follows
_SEEN = const(0)
_SUM = const(1)
_FIRST = const(2)  # RMS: squares, whole windows' worth. Peak to peak: least. Rate: last mean
_SECOND = const(3)  # RMS: the rest of the squares. Peak to peak: most. Rate: whether there is one
_SPAN_FRAMES = const(2)  # frequency: from the first edge counted to the last
_QUIET_FRAMES = const(3)  # frequency: 1 + frames since the last edge, or 0 before the first
_LAST = const(4)  # frequency: the last that was measured
_RECORD = const(5)  # address of the window's record

STOPPED_PERIODS = const(4)  # pulses that are this late have stopped
MAX_QUIET_FRAMES = const(1 << 29)


@micropython.viper
def condition(op: ptr32) -> object:
    while op[0]:
        kind = op[_KIND]
        code = ptr16(op[_CODE])[0]
        if kind == CURVE:
            segments = ptr32(op[_SEGMENTS])
            i = ptr8(op[_COARSE])[code >> 4] * 3
            while segments[i + 3] <= code:
                i += 3
            value = segments[i + 1] + ((code - segments[i]) * segments[i + 2] >> 8)
            ptr32(op[_TARGET])[0] = value + ptr32(op[_ADDEND])[0]
        elif kind == THRESHOLD:
            value = ptr32(op[_CODE])[0]
            fires = 0
            if value > op[_ABOVE] and value <= op[_UP_TO]:
                fires = 1
            if fires ^ ptr32(op[_TARGET])[0]:
                ptr32(op[_TARGET])[0] = fires
                ptr32(op[_DIRTY])[0] |= 1
        elif kind <= STUCK:
            if kind == HOLD:
                fresh = code != _UNCHANGED
                ptr16(op[_CODE])[0] = _UNCHANGED
                if not fresh:
                    code = ptr16(op[_TARGET])[0]
            else:
                value = code - op[_ANCHOR]
                fresh = code >= _MISSING or value > op[_TOLERANCE] or 0 - value > op[_TOLERANCE]
            if fresh:
                op[_AGE_FRAMES] = 0
                op[_ANCHOR] = code
                if code >= _MISSING:
                    op[_ANCHOR] = 0 - _MISSING
            elif op[_AGE_FRAMES] < op[_LIMIT_FRAMES]:
                op[_AGE_FRAMES] += 1
            if op[_AGE_FRAMES] == op[_LIMIT_FRAMES]:
                code = _MISSING
            ptr16(op[_TARGET])[0] = code
            if (0 - (code >> 12) ^ ptr32(op[_FAULTS])[0]) & op[_FAULT_BIT]:
                ptr32(op[_FAULTS])[0] ^= op[_FAULT_BIT]
                ptr32(op[_FAULT_DIRTY])[0] |= 1
        else:
            window = ptr32(op[_WINDOW])
            if code < op[_LOW] or code > op[_HIGH]:
                ptr16(op[_TARGET])[0] = _MISSING
                for i in range(_RECORD):
                    window[i] = 0
            else:
                value = ptr16(op[_VALUE])[0] & _TOP_CODE
                if kind == FREQUENCY:
                    if window[_QUIET_FRAMES]:
                        if value:
                            window[_SUM] += value
                            window[_SPAN_FRAMES] += window[_QUIET_FRAMES]
                            window[_QUIET_FRAMES] = 0
                        window[_QUIET_FRAMES] += 1
                    elif value:
                        window[_QUIET_FRAMES] = 1
                else:
                    window[_SUM] += value
                if kind == RMS:
                    window[_SECOND] += value * value
                    if window[_SECOND] >> 29:
                        window[_FIRST] += window[_SECOND] // op[_SIZE]
                        window[_SECOND] %= op[_SIZE]
                elif kind == PEAK_TO_PEAK:
                    if value < window[_FIRST] or not window[_SEEN]:
                        window[_FIRST] = value
                    if value > window[_SECOND] or not window[_SEEN]:
                        window[_SECOND] = value
                elif kind == RATE and not window[_SECOND] and window[_SEEN] < op[_SIZE] >> 1:
                    window[_FIRST] += value
                window[_SEEN] += 1
                if window[_SEEN] >= op[_SIZE]:
                    _close_window(op[_WINDOW] + 4 * _RECORD)
        op = ptr32(op[0])


@micropython.viper
def _mean_256(total: int, count: int) -> int:
    return (total // count << 8) + (total % count << 8) // count


@micropython.viper
def _close_window(back: ptr32) -> object:
    # Measures are in 1/256 of the source's codes. `back` leads from the state to its record.
    op = ptr32(back[0])
    window = ptr32(op[_WINDOW])
    kind = op[_KIND]
    size = op[_SIZE]
    total = window[_SUM]
    measure = int(_mean_256(total, size))
    if kind == RMS:
        mean = measure >> 8
        fraction = measure & 255
        rest = window[_SECOND] % size - 2 * mean * (total % size)
        whole = window[_FIRST] + window[_SECOND] // size - mean * mean
        variance_256 = (whole << 8) + int(_mean_256(rest, size)) - (fraction * fraction >> 8)
        root = 0
        bit = 1 << 14
        while bit:
            if (root + bit) * (root + bit) <= variance_256:
                root += bit
            bit >>= 1
        measure = root << 4
        window[_FIRST] = 0
        window[_SECOND] = 0
    elif kind == PEAK_TO_PEAK:
        measure = window[_SECOND] - window[_FIRST] << 8
    elif kind == RATE:
        # The change from the last window's mean; the first window compares its own halves.
        mean = measure
        if window[_SECOND]:
            measure -= window[_FIRST]
        else:
            measure = 4 * (mean - int(_mean_256(window[_FIRST], size >> 1)))
        window[_FIRST] = mean
        window[_SECOND] = 1
    elif kind == FREQUENCY:
        # Edges over the frames that they spanned, which is finer than edges over the window.
        measure = 0
        if total >> 30 - op[_EDGE_SHIFT]:
            measure = window[_LAST] = 1 << 29
        elif window[_SPAN_FRAMES]:
            measure = window[_LAST] = (total << op[_EDGE_SHIFT]) // window[_SPAN_FRAMES]
        elif window[_LAST]:
            # No edge came, so the period is at least as long as the wait so far.
            measure = (1 << op[_EDGE_SHIFT]) // (window[_QUIET_FRAMES] - 1)
            if measure >= window[_LAST]:
                measure = window[_LAST]
            elif measure < window[_LAST] // STOPPED_PERIODS:
                measure = 0
        window[_SPAN_FRAMES] = 0
        if window[_QUIET_FRAMES] > MAX_QUIET_FRAMES:
            window[_QUIET_FRAMES] = window[_LAST] = 0
    window[_SEEN] = 0
    window[_SUM] = 0

    measure = measure - op[_ORIGIN] >> op[_SHIFT]
    span = op[_SPAN]
    if measure < 0:
        measure = 0
    if measure > span:
        measure = span
    ptr16(op[_TARGET])[0] = (measure * _TOP_CODE + (span >> 1)) // span


def load(program: "Reader") -> int:
    memory = program.memory
    records = []
    windows = []
    cells_before = 0
    for _ in program.each(1024):
        kind = program.number(HOLD, FREQUENCY)
        if kind == CURVE:
            record = [program.slot_address(), program.target(), program.source()]
            record += _curve(program)
        elif kind == THRESHOLD:
            record = [program.source(), program.target(), program.any(), program.any()]
            record.append(program.base + 4 * kernel.DIRTY)
        elif kind <= STUCK:
            record = [program.slot_address(), program.slot_address()]
            record += [program.number(1, MAX_FRAMES), 0, program.number(0, TOP_CODE), -_MISSING]
            record += [program.target(), program.any(), program.base + 4 * kernel.DIRTY]
        else:
            size = program.number(2, MAX_WINDOW_FRAMES)
            record = [program.slot_address(), program.slot_address(), program.source(2, 2)]
            record += [program.any(), program.any(), size, program.number(-1 << 29, 1 << 29)]
            record += [program.number(0, 30), program.number(1, MAX_SPAN), program.number(0, 30)]
            window = zeros(_RECORD + 1)
            record.append(memory.keep(window))
            windows.append((window, cells_before))
            program.strain.append([record[-1], size])
        records.append([kind] + record)
        cells_before += len(record) + 2
    if not records:
        return 0
    address = memory.chain(records)
    for window, cells in windows:
        window[_RECORD] = address + 4 * cells
    return address


def _curve(program: "Reader") -> "list[int]":
    count = program.number(1, 255)
    segments = program.cells(3 * count) + array("i", (UNCHANGED + 1,))
    coarse = bytearray((UNCHANGED >> 4) + 1)
    check(segments[0] == 0)
    for n in range(count):
        check(segments[3 * n] < segments[3 * n + 3] <= UNCHANGED + 1)
        for cell in range(segments[3 * n] + 15 >> 4, segments[3 * n + 3] + 15 >> 4):
            coarse[cell] = n
    return [program.memory.keep(segments), program.memory.keep(coarse)]
