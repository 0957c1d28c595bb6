"""Searches for the box whose samples have the greatest total gain. Votes and rules both use it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import CODE_COUNT, Floats, Ints, Mask

_SEARCH_CELLS = 192
_MAX_MOVES = 24


@dataclass(frozen=True)
class CodeBox:
    """For each input, the codes from `low` up to but not including `stop`."""

    low: Ints
    stop: Ints

    @classmethod
    def everything(cls, input_count: int) -> Self:
        return cls(np.zeros(input_count, np.int16), np.full(input_count, CODE_COUNT, np.int16))

    @property
    def inputs(self) -> Mask:
        """Which inputs the box looks at."""
        return (self.low > 0) | (self.stop < CODE_COUNT)

    @property
    def edge_count(self) -> int:
        return int(np.count_nonzero(self.low) + np.count_nonzero(self.stop < CODE_COUNT))

    def holds(self, columns: Ints) -> Mask:
        """Which samples are inside; `columns` has a row of codes for each input."""
        inside = np.ones(columns.shape[1], bool)
        for j in np.flatnonzero(self.inputs):
            inside &= (columns[j] >= self.low[j]) & (columns[j] < self.stop[j])
        return inside

    def without(self, input_index: int) -> "CodeBox":
        low, stop = self.low.copy(), self.stop.copy()
        low[input_index], stop[input_index] = 0, CODE_COUNT
        return CodeBox(low, stop)


def cut_points(codes: Ints, max_count: int) -> Ints:
    """Codes that split one input midway between its readings.

    They are spread mostly by rank, for dense regions, and partly by value, for the tails.
    """
    values, counts = np.unique(codes, return_counts=True)
    cuts: Ints = (values[:-1] + values[1:] + 1) // 2
    if len(cuts) <= max_count:
        return cuts
    rank = np.cumsum(counts)[:-1] / len(codes)
    steps = np.diff(0.7 * rank + 0.3 * (cuts - values[0]) / np.ptp(values), prepend=0.0)
    # A much repeated reading or a wide gap needs one cut, however long a step it is.
    for _ in range(8):
        steps = np.minimum(steps, steps.sum() / max_count)
    targets = (np.arange(max_count) + 0.5) * steps.sum() / max_count
    return cuts.take(np.unique(np.searchsorted(np.cumsum(steps), targets)))


class Grid:
    """The places where a search may put an edge, and the cell between them of each sample."""

    def __init__(self, columns: Ints, cell_count: int = _SEARCH_CELLS) -> None:
        cuts = [cut_points(column, cell_count - 1) for column in columns]
        self._width = max(map(len, cuts)) + 1
        self._bounds = np.full((len(columns), self._width + 1), CODE_COUNT, np.int16)
        self._bounds[:, 0] = 0
        self._cell_of = np.empty((len(columns), CODE_COUNT), np.int16)
        for j, cut in enumerate(cuts):
            self._bounds[j, 1 : len(cut) + 1] = cut
            self._cell_of[j] = np.searchsorted(cut, np.arange(CODE_COUNT), side="right")
        self._last = np.array([len(cut) for cut in cuts])
        self._inputs = np.arange(len(columns))
        self.columns = columns
        self._closed = (self._bounds > 0) & (self._bounds < CODE_COUNT)
        self.cells = np.stack([t.take(c) for t, c in zip(self._cell_of, columns, strict=True)])

    def start(self, attempt: int, row: int, rng: np.random.Generator) -> CodeBox:
        """A box to climb from: one of random size round a sample, or now and then everything."""
        if attempt % 4 == 0:
            return CodeBox.everything(len(self.cells))
        cell = self.cells[:, row]
        reach = rng.uniform(0.05, 0.6) * (self._last + 1) * rng.uniform(0.5, 1.5, (2, len(cell)))
        low = np.maximum(cell - reach[0].astype(int), 0)
        stop = np.minimum(cell + reach[1].astype(int), self._last) + 1
        return CodeBox(self._bounds[self._inputs, low], self._bounds[self._inputs, stop])

    def climb(self, box: CodeBox, cells: Ints, gains: Floats, edge_cost: float) -> CodeBox:
        """Move one window at a time, the best move first, until none adds to the gain inside.

        The best window of an input, given the others, is a maximum subarray. `cells` are those
        of the samples to which `gains` belong.
        """
        inputs, width = self._inputs, self._width
        low = self._cell_of[inputs, box.low]
        stop = self._cell_of[inputs, box.stop - 1] + 1
        outside = (cells < low[:, None]) | (cells >= stop[:, None])
        # With n inputs, blame is 0 inside the box, n + j if only input j excludes the sample, and
        # at least 2n otherwise. Moving one window can affect only the first two kinds of sample.
        marks = (len(inputs) + inputs).astype(np.int32)
        blame = (outside * marks[:, None]).sum(axis=0, dtype=np.int32)
        costs = self._closed * edge_cost
        # Past an input's last cell there is only padding, where no window may start.
        start_costs = np.where(self._bounds == CODE_COUNT, np.inf, costs)
        offsets = inputs * (width + 1) + 1
        for _ in range(_MAX_MOVES):
            near = (blame < 2 * len(inputs)).nonzero()[0]
            is_inside = blame.take(near) == 0
            inside, out = near[is_inside], near[~is_inside]
            slots = (cells.take(inside, axis=1) + offsets[:, None]).ravel()
            culprits = blame.take(out) - len(inputs)
            lone = cells.take(culprits * len(gains) + out) + offsets.take(culprits)
            amounts = np.concatenate([gains.take(inside)] * len(inputs) + [gains.take(out)])
            sums = np.bincount(np.concatenate([slots, lone]), amounts, costs.size)
            below = sums.reshape(costs.shape).cumsum(axis=1)
            starts, ends = -below - start_costs, below - costs
            best = ends[:, 1:] + np.maximum.accumulate(starts, axis=1)[:, :-1]
            rises = best.max(axis=1) - starts[inputs, low] - ends[inputs, stop]
            j = rises.argmax()
            if rises[j] < edge_cost / 10:
                break
            stop[j] = best[j].argmax() + 1
            low[j] = starts[j, : stop[j]].argmax()
            blame -= outside[j] * marks[j]
            outside[j] = (cells[j] < low[j]) | (cells[j] >= stop[j])
            blame += outside[j] * marks[j]
        return CodeBox(self._bounds[inputs, low], self._bounds[inputs, stop])


def centred(box: CodeBox, columns: Ints) -> CodeBox:
    """A box around the same samples, with each edge midway between the two nearest readings."""
    low, stop = box.low.copy(), box.stop.copy()
    for j in np.flatnonzero(box.inputs):
        codes = columns[j, CodeBox(low, stop).without(int(j)).holds(columns)]
        for edges in (low, stop):
            before, after = codes[codes < edges[j]], codes[codes >= edges[j]]
            if len(before) and len(after):
                edges[j] = (before.max() + after.min() + 1) // 2
    return CodeBox(low, stop)
