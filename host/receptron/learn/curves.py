"""The shapes from which an input's weight function is mixed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import CODE_COUNT, Floats, Ints
from .boxes import cut_points

MAX_EDGES = 64
_OUTER_EDGES = 3
_WAVE_DECAY = 1.5


@dataclass(frozen=True)
class Shapes:
    """Step functions on shared edges: a straight line, then ever finer waves."""

    edges: Ints
    levels: Floats  # a row per step, a column per shape

    @classmethod
    def of(cls, codes: Ints, wave_count: int, edge_count: int) -> Self:
        low, high = int(codes.min()), int(codes.max())
        inner = cut_points(codes, edge_count - 2 * _OUTER_EDGES)
        # A few steps past the readings let a trend carry on when a sensor drifts.
        reach = np.ceil((high - low) * 0.3 * (np.arange(1, _OUTER_EDGES + 1) / _OUTER_EDGES) ** 2)
        edges = np.unique(np.concatenate([low + 1 - reach, inner, high + reach]).astype(int))
        edges = edges[(edges > 0) & (edges < CODE_COUNT)]
        steps = np.searchsorted(edges, codes, side="right")
        counts = np.bincount(steps, minlength=len(edges) + 1)
        middles = (np.append(edges[:1], edges) + np.append(edges, edges[-1:])) / 2
        totals = np.bincount(steps, codes, len(counts))
        means = np.where(counts > 0, totals / np.maximum(counts, 1), middles)
        line = (means - codes.mean()) / codes.std()

        # The finer a wave, the smaller, so a curve is smooth unless the data insist.
        place = (np.searchsorted(inner, means, side="right") + 0.5) / (len(inner) + 1)
        orders = np.arange(1, min(wave_count, len(inner) - 1) + 1)
        waves = np.cos(np.pi * place[:, None] * orders) / orders**_WAVE_DECAY
        waves -= counts @ waves / len(codes)
        return cls(edges, np.column_stack([line, waves]).astype(np.float32))

    def at(self, codes: Ints) -> Floats:
        steps = np.searchsorted(self.edges, codes, side="right")
        return self.levels.take(steps, axis=0)
