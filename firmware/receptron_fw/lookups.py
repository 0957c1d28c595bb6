# Builds the tables that the kernel looks inputs up in. A table is a step function of one input's
# code, stored as [code, bits that flip there]. The tables of one lane share a map from code to
# interval, unless the lane is compact (see stages/search.py).
from array import array

from .layout import CODE_COUNT, SLOTS, Lane, Mask, Pair, Searched, Sum, Word
from .program import check
from .viper import Memory, micropython, ptr8, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .reader import Reader
    from .taught import Taught

    # Where its tables are in the program, the first one's number, its map's address or 0, the
    # entries in a table, and the tables' addresses.
    LoadedLane = tuple[int, int, int, int, list[int]]


def new_map(memory: Memory) -> int:
    return memory.keep(bytearray(CODE_COUNT))


def load(
    reader: "Reader",
    taught: "Taught | None",
    compact: "Iterator[int]",
    spare_maps: "list[int]",
    slot_count: int,
) -> "tuple[int, list[LoadedLane]]":
    # Returns the chain of compact tables or 0, and the lanes that have room for taught boxes.
    memory = reader.memory
    maps: dict[tuple[int, int], int] = {}
    tables: list[tuple[int, int, int]] = []  # slot, map and address
    teachable = []
    searched = 0
    for _ in reader.count(256):
        record = reader.record(Lane.SPEC)
        slot, size = record[Lane.SLOT], record[Lane.INTERVAL_COUNT]
        check(slot < slot_count)
        addresses: list[int] = []
        intervals = 0
        if not next(compact):
            shared = record[Lane.MAP], size
            if shared not in maps:
                maps[shared] = spare_maps.pop() if spare_maps else new_map(memory)
            intervals = maps[shared]
        lane = reader.tell(), len(tables), intervals, size, addresses
        all_flips = _read_flips(reader, taught, len(tables))
        for flips in all_flips:
            table = zeros(size if intervals else Searched.CELLS + 2 + len(flips))
            addresses.append(address := memory.keep(table))
            if intervals:
                tables.append((slot, intervals, address))
            else:
                table[Searched.NEXT], searched = searched or memory.chain([]), address
                table[Searched.CODE] = reader.base + 4 * Word.FRAME + 2 * slot
                table[Searched.END] = len(table) >> 1
                tables.append((SLOTS, reader.base + 4 * Word.ZERO, address + 4 * Searched.FOUND))
        _fill(lane, all_flips)
        if record[Lane.IS_TEACHABLE]:
            teachable.append(lane)

    def table_on(number: int, intervals: int) -> int:
        check(tables[number][1] == intervals)
        return tables[number][2]

    masks = reader.records(Mask.SPEC, 512)
    for mask in masks:
        for n in range(3):
            slot, intervals, mask[Mask.TABLES + n] = tables[mask[Mask.TABLES + n]]
            mask[Mask.SLOTS + n], mask[Mask.MAPS + n] = slot, intervals
            mask[Mask.WIDE_TABLES + n] = table_on(mask[Mask.WIDE_TABLES + n], intervals)
    reader.words[Word.MASKS] = memory.chain(masks)
    sums = []
    for _ in reader.count(512):
        total, pairs = reader.record(Sum.SPEC), reader.records(Pair.SPEC, 9)
        for n in range(3):
            total[Sum.SLOTS + n], total[Sum.MAPS + n], _ = tables[total[Sum.TABLES + n]]
            for pair in pairs:
                pair[Pair.TABLES + n] = table_on(pair[Pair.TABLES + n], total[Sum.MAPS + n])
        total[Sum.PAIRS] = memory.chain(pairs)
        sums.append(total)
    reader.words[Word.SUMS] = memory.chain(sums)
    return searched, teachable


def refill(reader: "Reader", taught: "Taught", lane: "LoadedLane") -> None:
    # With other taught boxes. Its program must be the one that the lane was loaded from.
    reader.seek(lane[0])
    _fill(lane, _read_flips(reader, taught, lane[1]))


def _read_flips(reader: "Reader", taught: "Taught | None", first: int) -> "list[array[int]]":
    # The room for taught boxes is padded with flips of no bits.
    found = []
    for number in reader.count(256):
        room = 2 * reader.number(0, 64)
        flips = reader.cells(2 * reader.number(0, 1024))
        if room:
            more = array("i", taught.flips(first + number) if taught else ())
            check(len(more) <= room)
            flips = flips + more + zeros(room - len(more))
        found.append(flips)
    return found


def _fill(lane: "LoadedLane", all_flips: "list[array[int]]") -> None:
    _, _, intervals, size, tables = lane
    scratch = Memory()
    sources = [(scratch.keep(flips), len(flips)) for flips in all_flips]
    if not intervals:
        from .stages.search import fill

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
    for code in range(CODE_COUNT):
        intervals[code] = 0


@micropython.viper
def _mark_edges(intervals: ptr8, flips: ptr32, cells: int) -> int:
    for i in range(0, cells, 2):
        if flips[i] < 0 or flips[i] >= CODE_COUNT:
            return 0
        intervals[flips[i]] = 1
    return 1


@micropython.viper
def _number_intervals(intervals: ptr8) -> int:
    last = 0
    intervals[0] = 0
    for code in range(CODE_COUNT):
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
