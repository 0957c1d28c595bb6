"""Which slices make a window or an event, and how their rows of figures become one row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from receptron_fw.spectra_layout import (
    CHANGE,
    DEVIATION,
    EVENT_DEPTH,
    EVENT_FALL,
    EVENT_RISE,
    MEAN,
)

from ...plan import Ints


class Pool(NamedTuple):
    kind: int
    part: int = 0
    parts: int = 1

    def __call__(self, rows: Ints) -> Ints:
        """The last two axes are the slices and the figures."""
        first, end = (rows.shape[-2] * part // self.parts for part in (self.part, self.part + 1))
        rows = rows[..., first : max(end, first + 1), :]
        count = rows.shape[-2]
        if self.kind == DEVIATION:
            rows = np.abs(rows - rows.sum(axis=-2, keepdims=True) // count)
        elif self.kind == CHANGE:
            rows = np.abs(np.diff(rows, axis=-2))
        return np.asarray(rows.sum(axis=-2) // count)


POOLS = {
    "mean": Pool(MEAN),
    "start": Pool(MEAN, 0, 3),
    "middle": Pool(MEAN, 1, 3),
    "end": Pool(MEAN, 2, 3),
    "deviation": Pool(DEVIATION),
    "change": Pool(CHANGE),
}


def pooled(rows: Ints, pools: Sequence[str]) -> Ints:
    return np.concatenate([POOLS[name](rows) for name in pools], axis=-1)


@dataclass(frozen=True)
class Windows:
    most_rows: int
    step_rows: int

    def within(self, rows: Ints) -> Ints:
        """Its axes are the windows, their slices and the figures."""
        if len(rows) < self.most_rows:
            return np.zeros((0, self.most_rows, rows.shape[1]), np.int64)
        return sliding_window_view(rows, self.most_rows, axis=0)[:: self.step_rows].swapaxes(1, 2)


@dataclass(frozen=True)
class Events:
    most_rows: int
    """With the pause that ends it."""
    above: int
    pause_rows: int
    answer_rows: int


class Listener:
    """Finds events. Its state carries on from one call to the next."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._background: int | None = None
        self._levels: list[int] = []
        self._rows: list[Ints] = []
        self._quiet_below = self._peak = self._loud_count = self._answer_left = 0

    def __call__(self, rows: Ints, levels: Ints) -> Iterator[tuple[int, Ints | None]]:
        """Each slice at which an event ends, with its rows; or at which no answer stands."""
        for number, level in enumerate(levels.tolist()):
            is_cleared = self._background is None or self._answer_left == 1
            self._answer_left = max(0, self._answer_left - 1)
            starts = not self._levels and self._starts(level)
            event = self._hear(rows[number], level) if starts or self._levels else None
            if event is not None or is_cleared or starts:
                yield number, event

    def _starts(self, level: int) -> bool:
        background = level if self._background is None else self._background
        threshold = max(background + EVENT_RISE, self._events.above)
        if level > threshold:
            self._quiet_below, self._peak, self._answer_left = threshold - EVENT_FALL, 0, 0
            return True
        self._background = background + (level - background >> (1 if level < background else 4))
        return False

    def _hear(self, row: Ints, level: int) -> Ints | None:
        levels, rows = self._levels, self._rows
        levels.append(level)
        rows.append(row)
        self._peak = max(self._peak, level)
        least = self._peak - EVENT_DEPTH
        if level >= max(least, self._quiet_below):
            self._loud_count = len(levels)
        is_over = len(levels) - self._loud_count >= self._events.pause_rows
        if is_over or len(levels) == self._events.most_rows:
            self._levels, self._rows = [], []
            self._background = max(self._background or 0, level)
        if not is_over:
            return None
        self._answer_left = self._events.answer_rows
        first = next(number for number, heard in enumerate(levels) if heard >= least)
        return np.array(rows[first : self._loud_count])
