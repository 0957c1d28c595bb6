"""Packs step functions of the inputs into the kernel's groups of three look-ups."""

from dataclasses import dataclass, field

import numpy as np

from receptron_fw.program import ONES, UNCHANGED, ZERO

from ..plan import Ints
from .layout import Cells, Layout

CODE_COUNT = UNCHANGED + 1
ALL_ONES = 0xFFFFFFFF

_MOST_INTERVALS = 256


@dataclass
class Table:
    """What one input contributes to one word: a mask to AND, or scores to add."""

    word: int
    is_sum: bool
    narrow: Ints
    wide: Ints | None = None
    """With hysteresis: the mask of the boxes that a value may stay in."""
    spare_edges: int = 0
    """Room for taught boxes."""
    numbers: list[int] = field(default_factory=list)
    """Its narrow and wide tables' places in the program, once written."""

    def edges(self) -> set[int]:
        tables = [self.narrow] if self.wide is None else [self.narrow, self.wide]
        return {0}.union(*((np.flatnonzero(np.diff(each)) + 1).tolist() for each in tables))


@dataclass
class _Lane:
    slot: int
    edges: set[int]
    spare_edges: int = 0
    tables: dict[int, Table] = field(default_factory=dict)


def _lanes(slot: int, tables: list[Table]) -> list[_Lane]:
    """One lane, unless the input has more intervals than a byte can number."""
    lanes: list[_Lane] = []
    for table in tables:
        edges = table.edges()
        room = _MOST_INTERVALS - table.spare_edges
        lane = next((n for n in lanes if len(n.edges | edges) + n.spare_edges <= room), None)
        if lane is None:
            lanes.append(lane := _Lane(slot, set()))
        lane.edges |= edges
        lane.spare_edges += table.spare_edges
        lane.tables[table.word] = table
    return lanes


def lookups(tables: dict[int, list[Table]], layout: Layout) -> Cells:
    """`tables` are by slot. Each word ends up holding the AND, or the sum, of its tables."""
    lanes = [lane for slot in sorted(tables) for lane in _lanes(slot, tables[slot])]
    lanes += [_Lane(0, {0}) for _ in range(-len(lanes) % 3)]
    groups = [lanes[at : at + 3] for at in range(0, len(lanes), 3)]
    last_group = {word: n for n, group in enumerate(groups) for g in group for word in g.tables}
    for _ in {(frozenset(lane.edges), lane.spare_edges and lane.slot + 1) for lane in lanes}:
        layout.charge(CODE_COUNT)

    cells = Cells([len(groups)])
    so_far: dict[int, int] = {}
    table_count = 0
    for number, group in enumerate(groups):
        present = [table for lane in group for table in lane.tables.values()]
        masks = sorted({table.word for table in present if not table.is_sum})
        sums = sorted({table.word for table in present if table.is_sum})
        held = {table.word for table in present if table.wide is not None}
        columns = [(word, wide) for word in masks + sums for wide in range(1 + (word in held))]
        for lane in group:
            cells.add(lane.slot, len(columns))
            for word, wide in columns:
                values = np.full(1, 0 if word in sums else ALL_ONES)
                if table := lane.tables.get(word):
                    values = table.wide if wide and table.wide is not None else table.narrow
                    table.numbers.append(table_count)
                flips = values ^ np.append(0, values[:-1])
                cells.records([(code, flips[code]) for code in np.flatnonzero(flips)])
                layout.charge(4 * (len(lane.edges) + lane.spare_edges) + 12)
                table_count += 1
        cells.add(len(masks))
        for word in masks + sums:
            # Partial results have words of their own, so that only real changes are noticed.
            target = word if last_group[word] == number else layout.new_words()
            cells.words(so_far.get(word, ZERO if word in sums else ONES), target)
            so_far[word] = target
            if word in masks:
                cells.add(*((1, 4 * word) if word in held else (0,)))
    return cells
