"""Rows of data to draw over regions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import as_numbers, check_type, wrong_argument
from ..plan.scale import Floats


@dataclass
class Points:
    values: Mapping[str, Floats]
    """By input, in its unit; NaN where a value is missing."""
    labels: NDArray[np.str_] | None = None

    def __post_init__(self) -> None:
        check_type("values", self.values, Mapping, "arrays by input, like {'x': [1, 2]}")
        self.values = {n: as_numbers(n, v, "a list of numbers", 1) for n, v in self.values.items()}
        if len({len(column) for column in self.values.values()}) != 1:
            raise wrong_argument("values", self.values, "one or more arrays of the same length")
        if self.labels is not None:
            self.labels = np.asarray(self.labels, np.str_)
            if self.labels.shape != (len(self),):
                raise wrong_argument("labels", self.labels, "a label for each row")

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def thinned(self, most: int) -> "Points":
        """A repeatable random choice of rows, which favours rare labels so that they still show."""
        if len(self) <= most:
            return self
        random = np.random.default_rng(0)
        groups = [np.arange(len(self))]
        if self.labels is not None:
            groups = [np.flatnonzero(self.labels == label) for label in self.classes()]
        least = most // (4 * len(groups))
        counts = [min(len(rows), max(least, most * len(rows) // len(self))) for rows in groups]
        chosen = [random.choice(rows, n, False) for rows, n in zip(groups, counts, strict=True)]
        kept = np.sort(np.concatenate(chosen))
        labels = None if self.labels is None else self.labels[kept]
        return Points({name: column[kept] for name, column in self.values.items()}, labels)

    def classes(self) -> list[str]:
        """The labels, in order of appearance."""
        if self.labels is None:
            return []
        starts = np.append(True, self.labels[1:] != self.labels[:-1])
        return list(dict.fromkeys(self.labels[starts].tolist()))
