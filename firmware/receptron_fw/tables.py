# Expands a program's votes, truth tables and outputs into the records that the kernel walks.
from array import array

from .layout import (
    HAS_HIGH_LEVELS,
    MAX_FRAMES,
    SECOND_HALF,
    Atom,
    Chains,
    Gate,
    Output,
    RuleList,
    Term,
    Timer,
    Voter,
    Votes,
    Weighted,
    Word,
)
from .program import check
from .viper import Memory, micropython, ptr32, signed, zeros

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


def load_units(reader: "Reader", compact: "Iterator[int]", chains: int, slot_count: int) -> None:
    # The votes and the weights of one `Chains`, whose inputs are in the first `slot_count` slots.
    memory, words = reader.memory, reader.words
    votes = []
    for _ in reader.count(128):
        votes.append(record := reader.record(Votes.SPEC))
        if next(compact):
            record[Votes.BOX_VOTES] = memory.keep(reader.cells(32))
        else:
            for byte in range(4):
                record[Votes.BYTE_TABLES + byte] = _subset_sums(memory, reader.cells(8))
    words[chains + Chains.VOTES] = memory.chain(votes)
    voters = reader.records(Voter.SPEC, 128)
    for voter in voters:
        reader.check_inside(voter[Voter.SCORES], 2 * voter[Voter.CLASS_COUNT])
    words[chains + Chains.VOTERS] = memory.chain(voters) if voters else 0
    units = []
    for _ in reader.count(128):
        units.append(unit := reader.record(Weighted.SPEC))
        terms = [reader.record(Term.SPEC)[: Term.CURVE] + reader.curve() for _ in reader.count(16)]
        check(all(term[Term.SLOT] < slot_count for term in terms))
        unit[Weighted.TERMS] = memory.chain(terms)
    words[chains + Chains.WEIGHTED] = memory.chain(units) if units else 0


def load_lists(reader: "Reader") -> "list[tuple[bytearray, int]]":
    # Returns each ordered classifier's classes by box, and where those of its taught boxes start.
    memory, words = reader.memory, reader.words
    lists, class_tables, lowest_bits = [], [], 0
    for _ in reader.count(128):
        lists.append(record := reader.record(RuleList.SPEC))
        size = record[RuleList.BYTE_COUNT]
        reader.check_inside(record[RuleList.BOXES], size)
        rules = reader.table(8 * size)
        classes = bytearray(rules + bytes(8 * size - len(rules)))
        check(max(classes) < 16)
        class_tables.append((classes, len(rules)))
        record[RuleList.CLASSES] = memory.keep(classes)
        record[RuleList.LOWEST_BIT] = lowest_bits = lowest_bits or memory.keep(_lowest_bits())
    words[Word.LISTS] = memory.chain(lists)
    return class_tables


def _lowest_bits() -> bytearray:
    table = bytearray(256)
    for bit in range(1, 8):
        for byte in range(1 << bit, 256, 2 << bit):
            table[byte] = bit
    return table


def load_gates(reader: "Reader", chains: int) -> None:
    # They are stored last first, so that each can point to the one that follows it.
    for _ in reader.count(512):
        gate, atoms = reader.record(Gate.SPEC), reader.records(Atom.SPEC, 512)
        table = reader.cells(reader.number(0, 256))
        if table:
            check(len(table) & len(table) - 1 == 0)
            check(all(0 <= atom[Atom.BITS] < len(table) for atom in atoms))
            gate[Gate.TRUTH_TABLE] = reader.memory.keep(table)
        gate[Gate.HAS_MORE] = bool(table) or gate[Gate.SOURCE] != reader.base + 4 * Word.ZERO
        gate[Gate.NEXT_GATE] = reader.words[chains + Chains.GATES]
        reader.words[chains + Chains.GATES] = reader.memory.chain(atoms, gate)


def load_outputs(reader: "Reader") -> "tuple[dict[int, int], array[int]]":
    # Returns each output pin's safe level, and each output's bit among the GPIOs.
    memory, words = reader.memory, reader.words
    shortest = MAX_FRAMES
    safe_levels: dict[int, int] = {}
    pin_bits = array("i")
    low_when_on = 0
    timers = []
    for n, output in enumerate(reader.records(Output.SPEC, 16)):
        pin, pulse_frames = output[Output.GPIO], output[Output.PULSE_FRAMES]
        on_frames, off_frames = output[Output.ON_DELAY_FRAMES], output[Output.OFF_DELAY_FRAMES]
        pin_bits.append(1 << pin if pin >= 0 else 0)
        if pin >= 0:
            check(pin not in safe_levels)
            safe_levels[pin] = output[Output.SAFE] ^ output[Output.ACTIVE_LOW]
            low_when_on |= output[Output.ACTIVE_LOW] << pin
        for word, flag in (
            (Word.ACTIVE, True),
            (Word.SAFE, output[Output.SAFE]),
            (Word.ON_AT_ONCE, not on_frames),
            (Word.OFF_LATER, off_frames),
            (Word.PULSES, pulse_frames),
            (Word.LATCHES, output[Output.LATCH]),
        ):
            words[word] |= bool(flag) << n
        # The last output's bit would be the sign, so the log finds its faults by looking.
        words[Word.SAFE] |= (output[Output.CAN_FAULT] and n < 15) << SECOND_HALF + n
        for running, start, while_off, while_on in (
            (Word.WAITING, n, on_frames, off_frames),
            (Word.PULSING, SECOND_HALF + n, pulse_frames, pulse_frames),
        ):
            if while_off or while_on:
                timers.append(timer := [0] * Timer.CELLS)
                timer[Timer.SOURCE], timer[Timer.MASK] = reader.base + 4 * running, 1 << n
                timer[Timer.FRAMES_WHILE_OFF], timer[Timer.FRAMES_WHILE_ON] = while_off, while_on
                timer[Timer.START_BIT] = signed(1 << start)
                shortest = min(shortest, while_off or shortest, while_on or shortest)
    # An active-low pin is high to begin with, so its output takes that bit away.
    flips = array("i", (-bit if bit & low_when_on else bit for bit in pin_bits))
    words[Word.LEVELS] = _subset_sums(memory, flips[:8], low_when_on)
    words[Word.HIGH_LEVELS] = _subset_sums(memory, flips[8:]) if len(flips) > 8 else 0
    words[Word.HAS_MORE] = HAS_HIGH_LEVELS * (len(flips) > 8)
    words[Word.PINS] = sum(pin_bits)
    words[Word.TIMERS] = memory.chain(timers)
    words[Word.SHORTEST] = shortest if timers else 0
    words[Word.WAIT] = 1
    words[Word.ON] = words[Word.SAFE]
    return safe_levels, pin_bits
