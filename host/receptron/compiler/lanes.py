"""Step functions of the inputs, and the lanes in which an input's tables share its intervals."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import CODE_COUNT, MAX_INTERVALS

from ..plan import Ints
from .allocation import Allocation, Cells
from .tally import CHANGE, Tradeoff, Work, heap_bytes


@dataclass(eq=False)
class StepTable:
    """What one input contributes: a mask to AND, or scores to add."""

    slot: int
    rows: Ints
    """A value for each code. Masks have a second row for hysteresis, and sums one a word."""
    key: str
    """Of the config, which is charged with its time."""
    spare_edges: int = 0
    """Room for taught boxes, in all its rows together."""
    numbers: list[int] = field(default_factory=list)
    """Each row's place in the program, once written."""

    def edges(self) -> set[int]:
        return _edges(self.rows)


def _edges(rows: Ints) -> set[int]:
    return {0, *(np.flatnonzero(np.diff(rows).any(axis=0)) + 1).tolist()}


@dataclass(eq=False)
class Lane:
    slot: int
    edges: set[int] = field(default_factory=set)
    spare_edges: int = 0
    tables: list[StepTable] = field(default_factory=list)
    _zeros: StepTable | None = None

    def zeros(self) -> StepTable:
        """A table that adds nothing."""
        if not self._zeros:
            self._zeros = StepTable(self.slot, np.zeros((1, CODE_COUNT), np.int64), "")
            self.tables.append(self._zeros)
        return self._zeros


def assign_lanes(tables: Iterable[StepTable]) -> dict[StepTable, Lane]:
    """One lane for an input, unless it has more intervals than a byte can number."""
    by_slot: dict[int, list[Lane]] = defaultdict(list)
    found = {}
    for table in dict.fromkeys(tables):
        edges, lanes = table.edges(), by_slot[table.slot]
        room = MAX_INTERVALS - table.spare_edges
        lane = next((n for n in lanes if len(n.edges | edges) + n.spare_edges <= room), None)
        if lane is None:
            lanes.append(lane := Lane(table.slot))
        lane.edges |= edges
        lane.spare_edges += table.spare_edges
        lane.tables.append(table)
        found[table] = lane
    return found


class _Group(NamedTuple):
    """Rows of a table that share one search when their lane is compact."""

    table: StepTable
    rows: Ints
    interval_count: int


def _groups(table: StepTable, most_intervals: int) -> list[_Group]:
    """All its rows together, or each alone if that is smaller, as it is with hysteresis."""

    def group(rows: Ints) -> _Group:
        spare_edges = table.spare_edges * len(rows) // len(table.rows)
        return _Group(table, rows, min(most_intervals, len(_edges(rows)) + spare_edges))

    return min([group(table.rows)], [group(row[None]) for row in table.rows], key=_compact_bytes)


def _compact_bytes(groups: list[_Group]) -> int:
    total = 0
    for _, rows, size in groups:
        record_bytes = 4 * (layout.Searched.CELLS + 2 * len(rows) + 1) + 2 * size
        total += heap_bytes(record_bytes) + len(rows) * heap_bytes(4 * size) + 12
    return total


def section(lanes: list[Lane], places: Allocation) -> Cells:
    """It numbers the tables."""
    tally = places.tally
    maps: dict[object, int] = {}
    cells = Cells([len(lanes)])
    count = 0
    for lane in lanes:
        size = min(MAX_INTERVALS, len(lane.edges) + lane.spare_edges)
        shared = maps.setdefault(lane if lane.spare_edges else frozenset(lane.edges), len(maps))
        cells += layout.Lane.write(
            slot=lane.slot, is_teachable=bool(lane.spare_edges), interval_count=size, map=shared
        )
        groups = [group for table in lane.tables for group in _groups(table, size)]
        cells.add(len(groups))
        first = count
        work: Work = defaultdict(float)
        for table, rows, own_size in groups:
            cells.add(own_size, len(rows))
            for values in rows:
                flips = values ^ np.append(0, values[:-1])
                cells.add(table.spare_edges // len(table.rows))
                cells.records([(code, flips[code]) for code in np.flatnonzero(flips)])
                table.numbers.append(count)
                count += 1
            tally.largest_bytes = max(tally.largest_bytes, own_size * 4 * len(rows))
            work[CHANGE, "search", table.key] += 1
            work[CHANGE, "search step", table.key] += (own_size - 1).bit_length()
            work[CHANGE, "searched table", table.key] += len(rows)
        compact_bytes = _compact_bytes(groups)
        fast_bytes = (count - first) * heap_bytes(4 * size)
        is_sampled = lane.slot < places.sampled_slots
        tally.tradeoffs.append(Tradeoff(fast_bytes, compact_bytes, work, shared, is_sampled))
        tally.fixed_bytes += heap_bytes(96 * len(lane.tables)) * bool(lane.spare_edges)
    tally.bookkeeping_bytes += 48 * count
    return cells
