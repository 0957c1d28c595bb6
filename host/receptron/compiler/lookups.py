"""Packs step functions of the inputs into the kernel's look-ups, three inputs to each."""

from collections import defaultdict
from dataclasses import dataclass, field

from receptron_fw.layout import Lookup, Pair, Word

from . import lanes
from .allocation import Allocation, Cells
from .lanes import Lane, StepTable
from .tally import CHANGE, FRAME


@dataclass
class _Lookup:
    tables: list[StepTable]
    source: int
    target: int
    row: int = 0
    """Of its tables."""
    wide_source: int = Word.ZERO
    held: int = 0
    dirty_flags: int = 0
    votes: list[StepTable] = field(default_factory=list)
    """For each of its inputs, if they vote here."""
    scores: tuple[int, int] = (0, 0)
    """The first word that their votes are added to, and the first that takes the result."""


@dataclass
class _Sum:
    tables: list[StepTable]
    source: int
    target: int


class Lookups:
    """Steady inputs are looked up apart from the sampled ones, which start from their result."""

    def __init__(self, places: Allocation) -> None:
        self._places = places
        self._lookups: dict[bool, list[_Lookup]] = defaultdict(list)
        self._sums: dict[bool, list[_Sum]] = defaultdict(list)

    def _by_pace(self, tables: list[StepTable]) -> tuple[list[StepTable], list[StepTable]]:
        """The steady inputs' tables, and the sampled ones'."""
        count = self._places.sampled_slots
        return [t for t in tables if t.slot >= count], [t for t in tables if t.slot < count]

    def mask(self, word: int, tables: list[StepTable], dirty_flags: int) -> None:
        """`dirty_flags` says what a change in the word must run again."""
        steady, sampled = self._by_pace(tables)
        held = word if len(tables[0].rows) > 1 else 0
        sources = [Word.ONES, Word.ONES]
        if steady and sampled:
            # What is held changes between the steady look-ups, so they give both of their rows.
            for row in range(1 + bool(held)):
                sources[row:] = [self._places.new_words()] * (2 - row)
                self._chain(steady, [Word.ONES] * 2, sources[row], row=row)
        self._chain(sampled or steady, sources, word, held=held, dirty_flags=dirty_flags)

    def _chain(
        self,
        tables: list[StepTable],
        sources: list[int],
        word: int,
        row: int = 0,
        held: int = 0,
        dirty_flags: int = 0,
    ) -> None:
        # Partial results go elsewhere, so that only real changes are noticed.
        partial = self._places.new_words() if len(tables) > 3 else word
        for at in range(0, len(tables), 3):
            last = at + 3 >= len(tables)
            three = (tables[at : at + 3] * 3)[:3]  # ANDing a table twice changes nothing
            source, wide = (partial, partial) if at else sources
            self._lookups[tables[0].slot < self._places.sampled_slots].append(
                _Lookup(
                    three, source, word if last else partial, row, wide, held, dirty_flags * last
                )
            )

    def sum(self, word: int, tables: list[StepTable]) -> None:
        """Row n of every table adds up in word + n."""
        steady, sampled = self._by_pace(tables)
        source = Word.ZERO
        if steady:
            source = self._places.new_words(len(tables[0].rows)) if sampled else word
            self._sums[False].append(_Sum(steady, Word.ZERO, source))
        if sampled:
            self._sums[True].append(_Sum(sampled, source, word))

    def lanes_section(self) -> Cells:
        groups = [group for by_pace in (self._lookups, self._sums) for group in by_pace.values()]
        lane_of = lanes.assign_lanes(t for group in groups for item in group for t in item.tables)
        for is_sampled, sums in self._sums.items():
            for total in sums:
                self._place(total, self._lookups[is_sampled], lane_of)
        return lanes.section(list(dict.fromkeys(lane_of.values())), self._places)

    def _place(self, total: _Sum, lookups: list[_Lookup], lane_of: dict[StepTable, Lane]) -> None:
        """Votes share the look-ups of boxes, where that leaves fewer of their own."""
        left, source = {lane_of[table]: table for table in total.tables}, total.source

        def add_to(lookup: _Lookup) -> None:
            nonlocal source
            for table in lookup.tables:
                lane = lane_of[table]
                lookup.votes.append(left.pop(lane) if lane in left else lane.zeros())
            lookup.scores, source = (source, total.target), total.target

        for lookup in lookups:
            others = left.keys() - {lane_of[table] for table in lookup.tables}
            if not lookup.votes and (len(others) + 2) // 3 < (len(left) + 2) // 3:
                add_to(lookup)
        while left:
            three = (list(left.values())[:3] * 3)[:3]
            lookups.append(_Lookup(three, Word.ZERO, self._places.new_words()))
            add_to(lookups[-1])

    def section(self, is_sampled: bool) -> Cells:
        """Call it after `lanes_section`."""
        tally, pace = self._places.tally, FRAME if is_sampled else CHANGE
        records = []
        for lookup in self._lookups[is_sampled]:
            cells = Cells(
                Lookup.write(
                    source=4 * lookup.source,
                    target=4 * lookup.target,
                    tables=[table.numbers[lookup.row] for table in lookup.tables],
                    dirty_flags=lookup.dirty_flags,
                    held=4 * lookup.held,
                    wide_source=4 * lookup.wide_source,
                    wide_tables=[table.numbers[-1] for table in lookup.tables],
                )
            )
            source, target = lookup.scores
            pairs = [
                Pair.write(
                    source=4 * (source if source == Word.ZERO else source + row),
                    target=4 * (target + row),
                    # A table of zeros has one row, for all the pairs.
                    tables=[table.numbers[row % len(table.rows)] for table in lookup.votes],
                )
                for row in range(max((len(table.rows) for table in lookup.votes), default=0))
                if source != target
                or any(table.rows[row % len(table.rows)].any() for table in lookup.votes)
            ]
            cells.records(pairs)
            records.append(cells)
            key = lookup.tables[0].key
            is_one = len(set(lookup.tables)) == 1 and not lookup.held
            tally.add(pace, "look-up of one input" if is_one else "look-up", key)
            tally.add(pace, "look-up with hysteresis", key, bool(lookup.held))
            if pairs:
                key = max(table.key for table in lookup.votes)
                tally.add(pace, "pair of one input" if is_one else "pair", key, len(pairs))
                tally.charge(4 * Pair.CELLS * len(pairs) + 4)
        tally.charge(4 * Lookup.CELLS * len(records) + 4)
        cells = Cells()
        cells.records(records)
        return cells
