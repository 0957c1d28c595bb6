# Expands a program's votes, truth tables and outputs into the records that kernel.py walks.
from array import array

from . import kernel
from .program import MAX_FRAMES, ON, check
from .viper import Memory, micropython, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .reader import Reader


@micropython.viper
def _sum_subsets(table: ptr32, first: int, values: ptr32, count: int) -> object:
    table[0] = first
    for n in range(count):
        bit = 1 << n
        for i in range(bit):
            table[i + bit] = table[i] + values[n]


def _subset_sums(memory: Memory, values: "array[int]", first: int = 0) -> int:
    # A table whose entry b is `first` plus the values that b's bits select.
    table, scratch = memory.keep(zeros(1 << len(values))), Memory()
    _sum_subsets(table, first, scratch.keep(values), len(values))
    return table


def load_classifiers(program: "Reader", compact: "Iterator[int]") -> "list[tuple[bytearray, int]]":
    # Returns each ordered classifier's classes by box, and where those of its taught boxes start.
    memory = program.memory
    votes = []
    for _ in program.each(128):
        if next(compact):
            tables = [0, memory.keep(program.cells(32))]
        else:
            tables = [_subset_sums(memory, program.cells(8)) for _ in range(4)]
        votes.append([program.source(), program.target(), program.source()] + tables)
    voters = []
    for _ in program.each(128):
        size = program.number(1, 16)
        scores = program.source(2 * size, 2)
        voters.append([scores, program.target(), size, program.source(), program.any()])
    lists, class_tables = [], []
    for _ in program.each(128):
        size = program.number(1, 32)
        rules = program.table(8 * size)
        classes = bytearray(rules + bytes(8 * size - len(rules)))
        check(max(classes) < 16)
        class_tables.append((classes, len(rules)))
        lowest_bit = bytearray(256)
        for bit in range(1, 8):
            for byte in range(1 << bit, 256, 2 << bit):
                lowest_bit[byte] = bit
        tables = [memory.keep(classes), memory.keep(lowest_bit)]
        lists.append([program.source(size, 1), program.target(), size] + tables)
    program.words[kernel.VOTES] = memory.chain(votes)
    program.words[kernel.VOTERS] = memory.chain(voters) if voters else 0
    program.words[kernel.LISTS] = memory.chain(lists)
    return class_tables


def load_gates(program: "Reader") -> None:
    # They are stored last first, so that each can point to the one that follows it.
    memory = program.memory
    following = 0
    for _ in program.each(512):
        atoms = [[program.source(), program.any(), program.any()] for _ in program.each(512)]
        table = program.cells(program.number(0, 1024))
        if table:
            check(len(table) & len(table) - 1 == 0)
            check(all(0 <= bits < len(table) for _, _, bits in atoms))
        gate = [program.source(), program.target(), memory.keep(table) if table else 0, following]
        following = memory.chain(atoms, gate)
    program.words[kernel.GATES] = following


def load_outputs(program: "Reader") -> "tuple[dict[int, int], array[int]]":
    # Returns each output pin's safe level, and each output's bit among the GPIOs.
    memory, words = program.memory, program.words
    shortest = MAX_FRAMES
    safe_levels: dict[int, int] = {}
    pin_bits = array("i")
    low_when_on = 0
    timers = []
    for n in program.each(16):
        pin = program.number(-1, 29)
        active_low, safe, latch = (program.number(0, 1) for _ in range(3))
        on_frames, off_frames, pulse_frames = (program.number(0, MAX_FRAMES) for _ in range(3))
        pin_bits.append(1 << pin if pin >= 0 else 0)
        if pin >= 0:
            check(pin not in safe_levels)
            safe_levels[pin] = safe ^ active_low
            low_when_on |= active_low << pin
        for field, flag in (
            (kernel.ACTIVE, True),
            (kernel.SAFE, safe),
            (kernel.ON_AT_ONCE, not on_frames),
            (kernel.OFF_LATER, off_frames),
            (kernel.PULSES, pulse_frames),
            (kernel.LATCHES, latch),
        ):
            words[field] |= bool(flag) << n
        for running, age, frames in (
            (kernel.WAITING, n, [on_frames, off_frames]),
            (kernel.PULSING, 16 + n, [pulse_frames, pulse_frames]),
        ):
            if any(frames):
                timers.append([program.base + 4 * running, 1 << n, age] + frames)
                shortest = min([shortest] + [count for count in frames if count])
    # An active-low pin is high to begin with, so its output takes that bit away.
    flips = array("i", (-bit if bit & low_when_on else bit for bit in pin_bits))
    words[kernel.LEVELS] = _subset_sums(memory, flips[:8], low_when_on)
    words[kernel.HIGH_LEVELS] = _subset_sums(memory, flips[8:])
    words[kernel.PINS] = sum(pin_bits)
    # A delay's age for each output, and from the sixteenth on a pulse's.
    words[kernel.AGES] = ages = memory.chain([[0]] * max([0] + [each[2] + 1 for each in timers]))
    for timer in timers:
        timer[2] = ages + 8 * timer[2] + 4
    words[kernel.TIMERS] = memory.chain(timers)
    words[kernel.SHORTEST] = shortest
    words[kernel.WAIT] = 1
    words[ON] = words[kernel.SAFE]
    return safe_levels, pin_bits
