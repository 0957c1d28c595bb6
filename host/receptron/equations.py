"""The receptron as the paper defines it, in real numbers (Paroli et al., Eq. 1-3).

Rows of `x` are input vectors. For the integers that a board computes, see `receptron.decide`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .config import expression
from .errors import UserError
from .plan.scale import Floats

Flags = NDArray[np.bool_]
WeightFunction = Callable[[Floats], ArrayLike]
Interval = tuple[float, float]

# The paper allows 0 < t <= 1, but under Eq. 3 t = 1 would accept a point that misses one window.
_SELECTIVE = (-1.0, 0.0)


def rect(x: ArrayLike, windows: Sequence[Interval]) -> Flags:
    """f_j: whether each input lies in its window, ends included."""
    low, high = np.array(windows, np.float64).T
    if (low > high).any():
        raise UserError("a window is reversed; write it as (low, high)")
    return np.asarray((low <= np.asarray(x)) & (np.asarray(x) <= high))


def algebraic_or(f: ArrayLike) -> Floats:
    """Eq. 7 and 18: the OR of the last axis, as a normalised sum."""
    f = np.asarray(f, np.float64)
    total = f.sum(axis=-1)
    return np.asarray(total / (total + (1 - f).prod(axis=-1)))


@dataclass(frozen=True, init=False)
class Receptron:
    """Fires when `thresholds[0] < S <= thresholds[1]`, where S is the sum of x_j w_j(x)."""

    thresholds: Interval
    _weights: WeightFunction | None
    _terms: WeightFunction | None

    def __init__(
        self,
        weights: WeightFunction | ArrayLike | None = None,
        thresholds: float | Interval = 0,
        *,
        terms: WeightFunction | None = None,
    ) -> None:
        """`weights` are constants, or any function from input vectors to weight vectors.

        One threshold is Eq. 2 and two are Eq. 3. Where a weight divides by x, give the products
        x_j w_j(x) as `terms` instead, since 0 is a reading like any other.
        """
        if (weights is None) == (terms is None):
            raise UserError("give either weights or terms")
        low, high = thresholds if isinstance(thresholds, Sequence) else (thresholds, math.inf)
        if not low < high:
            raise UserError(f"the thresholds ({low:g}, {high:g}) leave no room for S")
        function = weights if weights is None or callable(weights) else lambda _: weights
        object.__setattr__(self, "thresholds", (low, high))
        object.__setattr__(self, "_weights", function)
        object.__setattr__(self, "_terms", terms)

    @classmethod
    def box(cls, windows: Sequence[Interval]) -> "Receptron":
        """Eq. 23: one window an input. S counts the windows that are missed."""
        return cls(terms=lambda x: ~rect(x, windows), thresholds=_SELECTIVE)

    @classmethod
    def cube(cls, centre: ArrayLike, side: ArrayLike) -> "Receptron":
        """Eq. 4 and 17, or Eq. 24 when each input has a side of its own."""
        middle, half = np.asarray(centre, np.float64), np.asarray(side) / 2
        return cls.box(list(zip(middle - half, middle + half, strict=True)))

    @classmethod
    def union(cls, boxes: Sequence[Sequence[Interval]]) -> "Receptron":
        """Fig. 7: several boxes in one unit. Its weights are those of the nearest box."""

        def terms(x: Floats) -> Flags:
            misses = np.stack([~rect(x, windows) for windows in boxes])
            nearest = misses.sum(axis=-1, keepdims=True).argmin(axis=0, keepdims=True)
            return np.asarray(np.take_along_axis(misses, nearest, axis=0)[0])

        return cls(terms=terms, thresholds=_SELECTIVE)

    @classmethod
    def boolean(cls, windows: dict[str, Interval], function: str) -> "Receptron":
        """Fig. 5: any function of one named window an input, as an expression or a truth table."""
        names = list(windows)
        try:
            if function.strip("01 _"):
                table = expression.parse(function)
            else:
                table = expression.from_digits(function, names)
            values = table.over(names)
        except ValueError as error:
            raise UserError(f"'{function}': {error}") from None
        except KeyError as error:
            raise UserError(f"'{function}': {error} has no window") from None

        def terms(x: Floats) -> Floats:
            rows = rect(x, list(windows.values())) @ (1 << np.arange(len(names))[::-1])
            return np.asarray(~values[rows][..., None] / np.full(len(names), len(names)))

        return cls(terms=terms, thresholds=_SELECTIVE)

    def terms(self, x: ArrayLike) -> Floats:
        """The products x_j w_j(x)."""
        x = np.asarray(x, np.float64)
        return np.asarray(self._terms(x), np.float64) if self._terms else x * self.weights(x)

    def weights(self, x: ArrayLike) -> Floats:
        """w_j(x). Where x_j is 0 and its term is not, the weight is infinite."""
        x = np.asarray(x, np.float64)
        if self._weights:
            return np.broadcast_to(np.asarray(self._weights(x), np.float64), x.shape)
        terms = self.terms(x)
        with np.errstate(divide="ignore"):
            return np.asarray(np.divide(terms, x, out=np.zeros_like(terms), where=terms != 0))

    def sum(self, x: ArrayLike) -> Floats:
        """S, Eq. 1."""
        return np.asarray(self.terms(x).sum(axis=-1))

    def output(self, x: ArrayLike) -> Flags:
        """Y, Eq. 2 and 3."""
        total = self.sum(x)
        return np.asarray((self.thresholds[0] < total) & (total <= self.thresholds[1]))
