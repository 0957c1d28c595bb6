"""An input's scale: between values in its own unit and 12-bit codes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from receptron_fw.layout import TOP_CODE

Floats = NDArray[np.float64]


def _along(x: ArrayLike, xs: tuple[float, ...], ys: tuple[float, ...]) -> Floats:
    """Straight lines through the points, carried on beyond both ends."""
    x = np.asarray(x, np.float64)
    known_x, known_y = np.array(xs), np.array(ys)
    if xs[0] > xs[-1]:
        known_x, known_y = known_x[::-1], known_y[::-1]
    at = np.searchsorted(known_x[1:-1], x) if len(xs) > 2 else 0
    rise, run = np.diff(known_y)[at], np.diff(known_x)[at]
    with np.errstate(over="ignore"):
        return np.asarray(known_y[at] + (x - known_x[at]) * rise / run)


@dataclass(frozen=True)
class Scale:
    """Straight lines through points. The codes rise; the values all rise or all fall."""

    codes: tuple[float, ...]
    values: tuple[float, ...]
    saturates_below: bool = False
    saturates_above: bool = False
    """Whether the true value can pass that end, and then reads as the end."""

    @classmethod
    def linear(cls, low: float, high: float) -> "Scale":
        return cls((0, TOP_CODE), (low, high))

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value that it covers."""
        return min(self.values), max(self.values)

    @property
    def falls(self) -> bool:
        """Whether higher values have lower codes."""
        return self.values[0] > self.values[-1]

    @property
    def is_linear(self) -> bool:
        """Whether codes 0 to 4095 run evenly from the least value to the greatest."""
        return self.codes == (0, TOP_CODE) and self.values[0] < self.values[1]

    @property
    def mean_step(self) -> float:
        """What one code is worth, on average."""
        return abs(self.values[-1] - self.values[0]) / (self.codes[-1] - self.codes[0])

    def value(self, codes: ArrayLike) -> Floats:
        return _along(codes, self.codes, self.values)

    def nearest(self, values: ArrayLike) -> Floats:
        """The nearest codes, which may lie beyond 0 and 4095. NaN stays NaN."""
        return np.floor(_along(values, self.values, self.codes) + 0.5)

    def code(self, values: ArrayLike) -> NDArray[np.uint16]:
        """The nearest codes, saturating as the ADC does."""
        return np.clip(self.nearest(values), 0, TOP_CODE).astype(np.uint16)

    def window(self, low: float, high: float) -> tuple[int, int]:
        """The codes nearest to two values, in order. A config's windows use `edges.to_codes`."""
        first, last = sorted(self.code([low, high]).tolist())
        return first, last

    def digits(self, code: int) -> float:
        """The shortest number that means this code."""
        return self._shortest[code]

    @cached_property
    def _shortest(self) -> list[float]:
        codes = np.arange(TOP_CODE + 1)
        best = exact = self.value(codes)
        # A code at the end of a range must not be written as a value beyond it.
        least, most = np.minimum(exact, self.limits[0]), np.maximum(exact, self.limits[1])
        coarsest = -math.ceil(math.log10(np.abs(exact).max()))
        for decimals in range(coarsest + 14, coarsest - 1, -1):
            tries = exact.round(decimals) + 0.0
            right = (self.nearest(tries) == codes) & (least <= tries) & (tries <= most)
            best = np.where(right, tries, best)
        return list(best.tolist())
