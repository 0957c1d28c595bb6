# Builds the tables that the kernel looks inputs up in. A table is a step function of one input's
# code, stored as [code, bits that flip there]. The tables of one lane share a map from code to
# interval, unless the lane is compact (see search.py).
from array import array

from . import kernel
from .program import FRAME, SLOTS, ZERO, check
from .viper import Memory, const, micropython, ptr8, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .reader import Reader
    from .taught import Taught

    # Where its tables are in the program, the first one's number, its map's address or 0, the
    # entries in a table, and the tables' addresses.
    Lane = tuple[int, int, int, int, list[int]]

_CODES = const(4098)


def new_map(memory: Memory) -> int:
    return memory.keep(bytearray(_CODES))


def load(
    program: "Reader", taught: "Taught | None", compact: "Iterator[int]", spare_maps: "list[int]"
) -> "tuple[int, list[Lane]]":
    # Returns the chain of compact tables or 0, and the lanes that have room for taught boxes.
    memory = program.memory
    maps: dict[tuple[int, int], int] = {}
    tables: list[list[int]] = []
    teachable = []
    searched = 0
    for _ in program.each(256):
        slot, is_teachable, size = program.slot(), program.any(), program.number(1, 256)
        shared = program.any(), size  # lanes with the same edges have the same number
        addresses: list[int] = []
        intervals = 0
        if not next(compact):
            if shared not in maps:
                maps[shared] = spare_maps.pop() if spare_maps else new_map(memory)
            intervals = maps[shared]
        lane = program.tell(), len(tables), intervals, size, addresses
        all_flips = _read_flips(program, taught, len(tables))
        for flips in all_flips:
            if intervals:
                addresses.append(memory.keep(zeros(size)))
                tables.append([slot, intervals, addresses[-1]])
            else:
                from .search import FOUND, STEPS

                table = zeros(STEPS + 2 + len(flips))
                code = program.base + 4 * FRAME + 2 * slot
                table[:FOUND] = array("i", (searched or memory.chain([]), code, len(table) >> 1))
                searched = memory.keep(table)
                addresses.append(searched)
                tables.append([SLOTS, program.base + 4 * ZERO, searched + 4 * FOUND])
        _fill(lane, all_flips)
        if is_teachable:
            teachable.append(lane)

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
    return searched, teachable


def refill(program: "Reader", taught: "Taught", lane: "Lane") -> None:
    # With other taught boxes. `program` must be the one that the lane was loaded from.
    program.seek(lane[0])
    _fill(lane, _read_flips(program, taught, lane[1]))


def _read_flips(program: "Reader", taught: "Taught | None", first: int) -> "list[array[int]]":
    # The room for taught boxes is padded with flips of no bits.
    found = []
    for number in program.each(256):
        room = 2 * program.number(0, 64)
        flips = program.cells(2 * program.number(0, 1024))
        if room:
            more = array("i", taught.flips(first + number) if taught else ())
            check(len(more) <= room)
            flips = flips + more + zeros(room - len(more))
        found.append(flips)
    return found


def _fill(lane: "Lane", all_flips: "list[array[int]]") -> None:
    _, _, intervals, size, tables = lane
    scratch = Memory()
    sources = [(scratch.keep(flips), len(flips)) for flips in all_flips]
    if not intervals:
        from .search import fill

        for table, (flips, _) in zip(tables, sources):
            fill(table, flips)
        return
    _clear(intervals)
    for flips, cells in sources:
        check(_mark_edges(intervals, flips, cells))
    check(_number_intervals(intervals) < size)
    for table, (flips, cells) in zip(tables, sources):
        _integrate(table, size, intervals, flips, cells)


@micropython.viper
def _clear(intervals: ptr8) -> object:
    for code in range(_CODES):
        intervals[code] = 0


@micropython.viper
def _mark_edges(intervals: ptr8, flips: ptr32, cells: int) -> int:
    for i in range(0, cells, 2):
        if flips[i] < 0 or flips[i] >= _CODES:
            return 0
        intervals[flips[i]] = 1
    return 1


@micropython.viper
def _number_intervals(intervals: ptr8) -> int:
    last = 0
    intervals[0] = 0
    for code in range(_CODES):
        last += intervals[code]
        intervals[code] = last & 255
    return last


@micropython.viper
def _integrate(table: ptr32, size: int, intervals: ptr8, flips: ptr32, cells: int) -> object:
    for i in range(size):
        table[i] = 0
    for i in range(0, cells, 2):
        table[intervals[flips[i]]] ^= flips[i + 1]
    for i in range(1, size):
        table[i] ^= table[i - 1]
