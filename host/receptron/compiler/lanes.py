"""Packs step functions of the inputs into the kernel's look-ups, three inputs to each."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from receptron_fw.layout import MAX_INTERVALS, Lane, Mask, Pair, Sum, Word

from ..plan import Ints
from .allocation import Allocation, Cells
from .cost import Tradeoff, heap_bytes

ALL_ONES = 0xFFFFFFFF


@dataclass(eq=False)
class StepTable:
    """What one input contributes: a mask to AND, or scores to add."""

    slot: int
    rows: Ints
    """A value for each code. Masks have a second row for hysteresis, and sums one a word."""
    spare_edges: int = 0
    """Room for taught boxes, in all its rows together."""
    numbers: list[int] = field(default_factory=list)
    """Each row's place in the program, once written."""


@dataclass
class _Lane:
    edges: set[int]
    spare_edges: int = 0
    tables: list[StepTable] = field(default_factory=list)


@dataclass
class _Lookup:
    source: int
    target: int
    tables: list[StepTable]
    held: int = 0
    dirty_flags: int = 0


class Lookups:
    def __init__(self, places: Allocation) -> None:
        self._places = places
        self._masks: list[_Lookup] = []
        self._sums: list[_Lookup] = []

    def mask(self, word: int, tables: list[StepTable], dirty_flags: int) -> None:
        """`dirty_flags` says what a change in the word must run again."""
        held = word if len(tables[0].rows) > 1 else 0
        # Partial results go elsewhere, so that only real changes are noticed.
        partial = self._places.new_words() if len(tables) > 3 else word
        for at in range(0, len(tables), 3):
            last = at + 3 >= len(tables)
            three = (tables[at : at + 3] * 3)[:3]  # ANDing a table twice changes nothing
            source, target = partial if at else Word.ONES, word if last else partial
            self._masks.append(_Lookup(source, target, three, held, dirty_flags * last))

    def sum(self, word: int, tables: list[StepTable]) -> None:
        """Row n of every table adds up in word + n."""
        nothing = StepTable(tables[-1].slot, np.zeros_like(tables[-1].rows))
        for at in range(0, len(tables), 3):
            three = [*tables[at:], nothing, nothing][:3]
            self._sums.append(_Lookup(word if at else Word.ZERO, word, three))

    def section(self) -> Cells:
        by_slot: dict[int, list[StepTable]] = defaultdict(list)
        for table in dict.fromkeys(t for lookup in self._masks + self._sums for t in lookup.tables):
            by_slot[table.slot].append(table)
        lanes = [(slot, lane) for slot, tables in by_slot.items() for lane in _lanes(tables)]
        tally = self._places.tally
        maps: dict[object, int] = {}
        cells = Cells([len(lanes)])
        count = 0
        for slot, lane in lanes:
            size = min(MAX_INTERVALS, len(lane.edges) + lane.spare_edges)
            shared = maps.setdefault(
                id(lane) if lane.spare_edges else frozenset(lane.edges), len(maps)
            )
            is_teachable = bool(lane.spare_edges)
            cells += Lane.write(
                slot=slot, is_teachable=is_teachable, interval_count=size, map=shared
            )
            cells.add(sum(len(table.rows) for table in lane.tables))
            steps = []
            for table in lane.tables:
                for values in table.rows:
                    flips = values ^ np.append(0, values[:-1])
                    cells.add(room := table.spare_edges // len(table.rows))
                    cells.records([(code, flips[code]) for code in np.flatnonzero(flips)])
                    steps.append(1 + room + int(np.count_nonzero(flips)))
                    table.numbers.append(count)
                    count += 1
            work = {"search": len(steps), "search step": sum((n - 1).bit_length() for n in steps)}
            compact_bytes = sum(heap_bytes(16 + 8 * n) for n in steps)
            tally.tradeoffs.append(
                Tradeoff(len(steps) * heap_bytes(4 * size), compact_bytes, work, shared)
            )
            tally.fixed_bytes += heap_bytes(48 + 4 * len(steps)) * bool(lane.spare_edges)
            tally.largest_bytes = max(tally.largest_bytes, compact_bytes // 2)
        tally.bookkeeping_bytes += 48 * count
        tally.work["mask"] += len(self._masks)
        tally.work["mask with hysteresis"] += sum(bool(mask.held) for mask in self._masks)
        tally.work["sum"] += len(self._sums)
        cells.records(
            [
                Mask.write(
                    source=4 * mask.source,
                    target=4 * mask.target,
                    tables=[table.numbers[0] for table in mask.tables],
                    dirty_flags=mask.dirty_flags,
                    held=4 * mask.held,
                    wide_tables=[table.numbers[-1] for table in mask.tables],
                )
                for mask in self._masks
            ]
        )
        cells.add(len(self._sums))
        for total in self._sums:
            rows = [list(row) for row in zip(*(t.numbers for t in total.tables), strict=True)]
            cells += Sum.write(tables=rows[0])
            cells.add(len(rows))
            for row, numbers in enumerate(rows):
                source = Word.ZERO if total.source == Word.ZERO else total.source + row
                cells += Pair.write(
                    source=4 * source, target=4 * (total.target + row), tables=numbers
                )
            tally.work["pair in a sum"] += len(rows)
            tally.charge(4 * Pair.CELLS * len(rows) + 4)
        tally.charge(4 * Mask.CELLS * len(self._masks) + 4)
        tally.charge(4 * Sum.CELLS * len(self._sums) + 4)
        return cells


def _lanes(tables: list[StepTable]) -> list[_Lane]:
    """One lane for an input, unless it has more intervals than a byte can number."""
    lanes: list[_Lane] = []
    for table in tables:
        edges = {0, *(np.flatnonzero(np.diff(table.rows).any(axis=0)) + 1).tolist()}
        room = MAX_INTERVALS - table.spare_edges
        lane = next((n for n in lanes if len(n.edges | edges) + n.spare_edges <= room), None)
        if lane is None:
            lanes.append(lane := _Lane(set()))
        lane.edges |= edges
        lane.spare_edges += table.spare_edges
        lane.tables.append(table)
    return lanes
