"""Fits a short ordered list of plain boxes, by local search on the rows that it gets right."""

from typing import NamedTuple

import numpy as np

from .arrays import CODE_COUNT, Floats, Ints, Mask
from .boxes import CodeBox, Grid, centred
from .fitted import Rules
from .softmax import thinned

# How many rows an edge or a rule must fix. This keeps the list short, and ignores stray rows.
_EDGE_COST_ROWS = 0.3
_RULE_COST_ROWS = 0.5
# Where a rule changes no answer, it still leans toward its own class and away from others.
_LEAN_ROWS = 0.01
_STARTS = 12
_START_ROWS = 4000
_SPARE_RULES = 6  # grown beyond the budget, so that the weakest can be dropped
_MAX_FAILURES = 3


class _Rule(NamedTuple):
    place: int
    box: CodeBox
    label: int
    worth_rows: float = 0.0


def fit_rules(codes: Ints, labels: Ints, max_boxes: int) -> Rules:
    """At most `max_boxes` rules, counting the last, which takes whatever is left."""
    search = _Search(np.array(codes.T, np.int16, order="C"), labels)
    for _ in range(2):
        search.grow(max_boxes + _SPARE_RULES)
        search.prune(max_boxes)
        search.revise()
    search.grid = Grid(search.columns, CODE_COUNT)
    search.revise()
    reaching = (search.columns[:, search.first >= place] for place in range(len(search.boxes)))
    return Rules(list(map(centred, search.boxes, reaching)), search.classes)


class _Search:
    def __init__(self, columns: Ints, labels: Ints) -> None:
        self.columns, self.grid = columns, Grid(columns)
        self.boxes = [CodeBox.everything(len(columns))]
        self.classes = [int(np.bincount(labels).argmax())]
        self.first = np.zeros(len(labels), np.intp)  # the rule that takes each row
        self._labels = labels
        self._every_row = np.arange(len(labels)), np.ones(len(labels))
        self._rng = np.random.default_rng(0)

    def grow(self, max_boxes: int) -> None:
        failures = 0
        for attempt in range(1, 2 * max_boxes):
            if len(self.boxes) >= max_boxes or failures == _MAX_FAILURES or self._right().all():
                break
            rule = self._propose()
            if rule.worth_rows > 0:
                self._insert(rule)
            else:
                failures += 1
            if attempt % 6 == 0:
                self.revise()
        self.revise()

    def revise(self) -> None:
        """Fit each rule, and its place, again with the others held fixed."""
        for box in self.boxes[:-1]:
            rule = self._remove(next(i for i, other in enumerate(self.boxes) if other is box))
            rule = self._improve(rule, self._right(), self._every_row)
            if rule.worth_rows > 0:
                self._insert(rule)
        rest = self._labels[self.first == len(self.boxes) - 1]
        if len(rest):
            self.classes[-1] = int(np.bincount(rest).argmax())

    def prune(self, max_boxes: int) -> None:
        while len(self.boxes) > max_boxes:
            left = []
            for place in range(len(self.boxes) - 1):
                rule = self._remove(place)
                left.append(self._right().sum() + _EDGE_COST_ROWS * rule.box.edge_count)
                self._insert(rule)
            self._remove(int(np.argmax(left)))

    def _right(self) -> Mask:
        return np.asarray(np.take(self.classes, self.first) == self._labels)

    def _propose(self) -> _Rule:
        """The best of several climbs, each from a row that the list gets wrong."""
        right = self._right()
        importance = np.where(right, (~right).mean(), right.mean() + 1e-3)
        sample = thinned(importance, _START_ROWS, self._rng.random(len(right)))
        found = []
        for attempt, row in enumerate(self._rng.choice(np.flatnonzero(~right), _STARTS)):
            box = self.grid.start(attempt, row, self._rng)
            rule = _Rule(self.first[row], box, int(self._labels[row]))
            found.append(self._improve(rule, right, sample, harm_rows=3 if attempt % 2 else 1))
        finalists = sorted(found, key=lambda rule: -rule.worth_rows)[:2]
        finalists += [self._improve(rule, right, self._every_row) for rule in finalists]
        return max(finalists, key=lambda rule: rule.worth_rows)

    def _improve(
        self, rule: _Rule, right: Mask, sample: tuple[Ints, Floats], harm_rows: float = 1
    ) -> _Rule:
        """The best edges for the rule's place, then the best place for those edges."""
        wanted = self._labels == rule.label
        reaching = (self.first.take(sample[0]) >= rule.place).nonzero()[0]
        rows, stands_for = sample[0].take(reaching), sample[1].take(reaching)
        by_case = np.array([-_LEAN_ROWS, -harm_rows, 1, _LEAN_ROWS])
        gains = by_case.take(2 * wanted.take(rows) + right.take(rows)) * stands_for
        box = self.grid.climb(rule.box, self.grid.cells.take(rows, axis=1), gains, _EDGE_COST_ROWS)
        rows = box.holds(self.columns).nonzero()[0]
        fixes = wanted[rows].astype(float) - right[rows]
        by_place = np.bincount(self.first[rows], fixes, len(self.boxes))[::-1].cumsum()[::-1]
        price = _RULE_COST_ROWS + _EDGE_COST_ROWS * box.edge_count
        return _Rule(int(by_place.argmax()), box, rule.label, by_place.max() - price)

    def _insert(self, rule: _Rule) -> None:
        self.boxes.insert(rule.place, rule.box)
        self.classes.insert(rule.place, rule.label)
        later = self.first >= rule.place
        self.first += later
        self.first[later & rule.box.holds(self.columns)] = rule.place

    def _remove(self, place: int) -> _Rule:
        rule = _Rule(place, self.boxes.pop(place), self.classes.pop(place))
        freed = np.flatnonzero(self.first == place)
        self.first -= self.first > place
        columns = self.columns.take(freed, axis=1)
        self.first[freed] += np.argmax([box.holds(columns) for box in self.boxes[place:]], axis=0)
        return rule
