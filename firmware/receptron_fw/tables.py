# Expands a program's edges, votes and truth tables into the records that kernel.py walks.
from array import array

from . import kernel
from .program import MAX_FRAMES, ON, UNCHANGED, Reader, check
from .viper import Memory, micropython, ptr8, ptr32, zeros


def load_lookups(program: Reader, taught_flips: "dict[int, list[int]]") -> None:
    # A table is a step function of one input's code, stored as [code, bits that flip there].
    # The tables of one lane share the map from code to interval.
    memory = program.memory
    maps: dict[tuple[int, ...], int] = {}
    tables: list[list[int]] = []
    for _ in program.each(256):
        slot = program.slot()
        lane = []
        for number in program.each(256):
            flips = program.cells(2 * program.number(0, 1024))
            lane.append(flips + array("i", taught_flips.get(len(tables) + number, ())))
        edges = tuple(sorted({0} | {f[i] for f in lane for i in range(0, len(f), 2)}))
        check(edges[0] == 0 and edges[-1] <= UNCHANGED and len(edges) <= 256)
        if edges not in maps:
            maps[edges] = _interval_map(memory, edges)
        scratch = Memory()
        for flips in lane:
            table = memory.keep(zeros(len(edges)))
            _integrate(table, len(edges), maps[edges], scratch.keep(flips), len(flips))
            tables.append([slot, maps[edges], table])

    def three() -> "list[list[int]]":
        return [tables[program.number(0, len(tables) - 1)] for _ in range(3)]

    def three_like(others: "list[list[int]]") -> "list[int]":
        more = three()
        check(all(a[1] == b[1] for a, b in zip(more, others)))  # they share the others' intervals
        return [table for _, _, table in more]

    masks, sums = [], []
    for _ in program.each(512):
        record, lanes = [program.source(), program.target()], three()
        record += lanes[0] + lanes[1] + lanes[2] + [program.any()]
        masks.append(record + [program.source() if program.any() else 0] + three_like(lanes))
    for _ in program.each(512):
        lanes = three()
        pairs = [[program.source(), program.target()] + three_like(lanes) for _ in program.each(9)]
        sums.append([memory.chain(pairs), 0] + lanes[0] + lanes[1] + lanes[2])
    program.words[kernel.MASKS] = memory.chain(masks)
    program.words[kernel.SUMS] = memory.chain(sums)


def _interval_map(memory: Memory, edges: "tuple[int, ...]") -> int:
    intervals = bytearray(UNCHANGED + 1)
    for edge in edges[1:]:
        intervals[edge] = 1
    address = memory.keep(intervals)
    _accumulate(address, len(intervals))
    return address


@micropython.viper
def _accumulate(cells: ptr8, count: int) -> object:
    total = 0
    for i in range(count):
        total += cells[i]
        cells[i] = total


@micropython.viper
def _integrate(table: ptr32, size: int, intervals: ptr8, flips: ptr32, flip_cells: int) -> object:
    for i in range(0, flip_cells, 2):
        table[intervals[flips[i]]] ^= flips[i + 1]
    for i in range(1, size):
        table[i] ^= table[i - 1]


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


def load_classifiers(program: Reader, taught_classes: "dict[int, bytes]") -> None:
    memory = program.memory
    votes = []
    for _ in program.each(128):
        tables = [_subset_sums(memory, program.cells(8)) for _ in range(4)]
        votes.append([program.source(), program.target(), program.source()] + tables)
    voters = []
    for _ in program.each(128):
        size = program.number(1, 16)
        scores = program.source(2 * size, 2)
        voters.append([scores, program.target(), size, program.source(), program.any()])
    lists = []
    for number in program.each(128):
        size = program.number(1, 32)
        classes = program.table(8 * size) + taught_classes.get(number, b"") + bytes(8 * size)
        check(max(classes) < 16)
        lowest_bit = bytearray(256)
        for bit in range(1, 8):
            for byte in range(1 << bit, 256, 2 << bit):
                lowest_bit[byte] = bit
        tables = [memory.keep(classes), memory.keep(lowest_bit)]
        lists.append([program.source(size, 1), program.target(), size] + tables)
    program.words[kernel.VOTES] = memory.chain(votes)
    program.words[kernel.VOTERS] = memory.chain(voters) if voters else 0
    program.words[kernel.LISTS] = memory.chain(lists)


def load_gates(program: Reader) -> None:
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


def load_outputs(program: Reader) -> "dict[int, int]":
    # Returns each output pin's safe level.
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
    return safe_levels
