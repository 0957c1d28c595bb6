# Builds the tables that the kernel looks inputs up in. A table is a step function of one input's
# code, stored as [code, bits that flip there]. The tables of one lane share a map from code to
# interval, unless the lane is compact (see kernel/search.py).
from array import array

from .kernel.search import interval_of
from .layout import CODE_COUNT, MAX_INTERVALS, SLOTS, Lane, Lookup, Pair, Searched, Word
from .program import check
from .reader import store_32
from .viper import Memory, micropython, ptr8, ptr16, ptr32, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .reader import Reader
    from .taught import Taught

    Flips = list[array[int]]  # for each of some tables
    # Tables with the same edges: a `Searched` or 0, its edges or their map, the entries in a table,
    # and the tables' addresses.
    Part = tuple[int, int, int, list[int]]
    # Where its tables are in the program, the first one's number, and its parts.
    LoadedLane = tuple[int, int, list[Part]]


def new_map(memory: Memory) -> int:
    return memory.keep(bytearray(CODE_COUNT))


class Lanes:
    def __init__(
        self,
        reader: "Reader",
        taught: "Taught | None",
        compact: "Iterator[int]",
        spare_maps: "list[int]",
    ) -> None:
        self._reader = reader
        # By number: its input's slot, the slot and the map that the kernel uses, and its address.
        self._tables: list[tuple[int, int, int, int]] = []
        self.teachable: list[LoadedLane] = []
        self.searches_samples = False
        maps: dict[tuple[int, int], int] = {}
        for _ in reader.count(256):
            record = reader.record(Lane.SPEC)
            slot, size = record[Lane.SLOT], record[Lane.INTERVAL_COUNT]
            position, first = reader.tell(), len(self._tables)
            groups = _read_groups(reader, taught, first)
            if next(compact):
                parts = [self._compact(slot, *group) for group in groups]
                self.searches_samples |= slot < reader.sampled_slots
                _fill(parts, groups)
            else:
                shared = record[Lane.MAP], size
                is_new = shared not in maps
                if is_new:
                    maps[shared] = spare_maps.pop() if spare_maps else new_map(reader.memory)
                tables = [reader.memory.keep(zeros(size)) for _, rows in groups for _ in rows]
                self._tables += [(slot, slot, maps[shared], table) for table in tables]
                parts = [(0, maps[shared], size, tables)]
                reader.words[Word.IS_UNSEARCHED] |= slot >= reader.sampled_slots
                _fill(parts, groups, is_new)
            if record[Lane.IS_TEACHABLE]:
                self.teachable.append((position, first, parts))

    def _compact(self, slot: int, size: int, rows: "Flips") -> "Part":
        # In small pieces, which fit the gaps that are left when memory is short.
        reader, end = self._reader, Searched.CELLS + 2 * len(rows)
        cells = zeros(end + size // 2 + 1)
        address, zero = reader.memory.keep(cells), reader.base + 4 * Word.ZERO
        cells[Searched.NEXT], reader.words[Word.SEARCHED] = reader.words[Word.SEARCHED], address
        cells[Searched.CODE], cells[Searched.EDGES] = reader.code_address(slot), address + 4 * end
        cells[Searched.INTERVAL_COUNT], cells[Searched.END] = size, end
        reader.slowest.append([0, address + 4 * Searched.HIGH, 0])
        tables = []
        for at in range(Searched.CELLS, end, 2):
            tables.append(reader.memory.keep(zeros(size)))
            cells[at + 1] = tables[-1]
            self._tables.append((slot, SLOTS, zero, address + 4 * at))
        return address, address + 4 * end, size, tables

    def read_lookups(self, slot_count: int) -> "tuple[int, int, bool]":
        # Of inputs in the first `slot_count` slots. Returns their chain, their number, and whether
        # any has votes.
        reader, has_votes = self._reader, False
        lookups: list[tuple[list[int], list[list[int]]]] = []
        for _ in reader.count(512):
            lookup, pairs = reader.record(Lookup.SPEC), reader.records(Pair.SPEC, 9)
            numbers = lookup[Lookup.TABLES : Lookup.TABLES + 3]
            lookup[Lookup.HAS_MORE] = min(numbers) < max(numbers) or lookup[Lookup.HELD] > 0
            for n in range(3):
                slot, place, intervals, table = self._tables[lookup[Lookup.TABLES + n]]
                check(slot < slot_count)
                lookup[Lookup.SLOTS + n], lookup[Lookup.MAPS + n] = place, intervals
                lookup[Lookup.TABLES + n] = table
                self._resolve(lookup, Lookup.WIDE_TABLES + n, intervals)
                for pair in pairs:
                    self._resolve(pair, Pair.TABLES + n, intervals)
            lookups.append((lookup, pairs))
            has_votes |= bool(pairs)
        # Each one's pairs lead on to the next, so they are built from the last.
        following = reader.memory.chain([])
        for lookup, pairs in reversed(lookups):
            lookup[Lookup.NEXT] = following
            lookup[Lookup.PAIRS] = reader.memory.chain(pairs, [0, following])
            following = reader.memory.keep(array("i", lookup))
        return following, len(lookups), has_votes

    def _resolve(self, record: "list[int]", cell: int, intervals: int) -> None:
        _, _, its_intervals, record[cell] = self._tables[record[cell]]
        check(its_intervals == intervals)


def refill(reader: "Reader", taught: "Taught", lane: "LoadedLane") -> None:
    # With other taught boxes. Its program must be the one that the lane was loaded from.
    reader.seek(lane[0])
    _fill(lane[2], _read_groups(reader, taught, lane[1]))


def _read_groups(
    reader: "Reader", taught: "Taught | None", number: int
) -> "list[tuple[int, Flips]]":
    # Each group's intervals at most, and its tables, which are numbered from this one on.
    groups = []
    for _ in reader.count(256):
        size, rows = reader.number(1, MAX_INTERVALS), []
        for _ in reader.count(9):
            room = 2 * reader.number(0, 64)
            flips = reader.cells(2 * reader.number(0, 1024))
            if room and taught:
                more = array("i", taught.flips(number))
                check(len(more) <= room)
                flips += more
            rows.append(flips)
            number += 1
        groups.append((size, rows))
    return groups


def _fill(parts: "list[Part]", groups: "list[tuple[int, Flips]]", with_map: bool = True) -> None:
    scratch = Memory()
    rows = [(scratch.keep(flips), len(flips)) for _, group in groups for flips in group]
    for searched, place, size, tables in parts:
        own, rows = rows[: len(tables)], rows[len(tables) :]
        edges = place if searched else scratch.keep(zeros(size // 2 + 1))
        _clear(edges, size)
        for flips, cells in own:
            check(_add_edges(edges, size, flips, cells))
        for table, (flips, cells) in zip(tables, own):
            _integrate(table, size, edges, flips, cells)
        if searched:
            store_32(searched, Searched.HIGH, 0)  # so that it is searched again
        elif with_map:
            _spread(place, edges)


@micropython.viper
def _clear(edges: ptr16, size: int) -> object:
    # One interval that holds every code. Those that are not in use start beyond them all.
    for i in range(size + 1):
        edges[i] = CODE_COUNT if i else 0


@micropython.viper
def _add_edges(edges: ptr16, size: int, flips: ptr32, cells: int) -> int:
    # Returns whether they are codes, and there is room for them.
    for at in range(0, cells, 2):
        code = flips[at]
        if code < 0 or code >= CODE_COUNT:
            return 0
        place = interval_of(code, edges, size)
        if edges[place] != code:
            if edges[size - 1] != CODE_COUNT:
                return 0
            while code != CODE_COUNT:
                place += 1
                moved = edges[place]
                edges[place] = code
                code = moved
    return 1


@micropython.viper
def _integrate(table: ptr32, size: int, edges: ptr16, flips: ptr32, cells: int) -> object:
    for at in range(size):
        table[at] = 0
    for at in range(0, cells, 2):
        place = interval_of(flips[at], edges, size)
        table[place] ^= flips[at + 1]
    for at in range(1, size):
        table[at] ^= table[at - 1]


@micropython.viper
def _spread(intervals: ptr8, edges: ptr16) -> object:
    number = 0
    for code in range(CODE_COUNT):
        if not code ^ edges[number + 1]:
            number += 1
        intervals[code] = number
