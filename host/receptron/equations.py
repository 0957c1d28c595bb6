"""The receptron as the paper defines it, in real numbers (Paroli et al., Eq. 1-3).

Rows of `x` are input vectors. For the integers that a board computes, see `receptron.decide`.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arguments import check_against, checks_types
from .config import FORMAT, expression, parse
from .config.writing import key, pairs
from .errors import UserError, as_numbers, wrong_argument
from .plan.scale import Floats
from .quantise import quantise

Flags = NDArray[np.bool_]
WeightFunction = Callable[[Floats], ArrayLike]
Interval = tuple[float, float]
Windows = Sequence[Interval] | Mapping[str, Interval]

# The paper allows 0 < t <= 1, but under Eq. 3 t = 1 would accept a point that misses one window.
_SELECTIVE = (-1.0, 0.0)


def rect(x: ArrayLike, windows: ArrayLike) -> Flags:
    """f_j: whether each input lies in its window, ends included."""
    low, high = _intervals("windows", windows).T
    return np.asarray((low <= np.asarray(x)) & (np.asarray(x) <= high))


def algebraic_or(f: ArrayLike) -> Floats:
    """Eq. 7 and 18: the OR of the last axis, as a normalised sum."""
    f = np.asarray(f, np.float64)
    total = f.sum(axis=-1)
    return np.asarray(total / (total + (1 - f).prod(axis=-1)))


class Receptron:
    """Fires when `thresholds[0] < S <= thresholds[1]`, where S is the sum of x_j w_j(x)."""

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
        check_against("terms", terms, Callable | None)
        ends = as_numbers("thresholds", thresholds, "a number or (low, high)", 0, 1)
        if ends.shape not in ((), (2,)):
            raise wrong_argument("thresholds", thresholds, "a number or (low, high)")
        low, high = ends.tolist() if ends.ndim else (float(ends), math.inf)
        if not low < high:
            raise UserError(f"the thresholds ({low:g}, {high:g}) leave no room for S")
        self.thresholds: Interval = (low, high)
        self.names: list[str] | None = None  # of the inputs, if the windows were given by name
        self._terms, self._weights = terms, weights
        self._input_count: int | None = None
        self._boxes: Floats | None = None  # indexed by box, input, and then low or high
        self._truth_table = ""
        if weights is not None and not callable(weights):
            self._weights = as_numbers("weights", weights, "numbers or a function of x", 0, 1)
            if not self._weights.size or not np.isfinite(self._weights).all():
                raise wrong_argument("weights", weights, "a finite number for each input")
            self._input_count = len(self._weights) if self._weights.ndim else None

    @classmethod
    def box(cls, windows: Windows) -> "Receptron":
        """Eq. 23: one window an input, in order or by name. S counts the missed windows."""
        return cls.union([windows])

    @classmethod
    def cube(cls, centre: ArrayLike, side: ArrayLike) -> "Receptron":
        """Eq. 4 and 17, or Eq. 24 when each input has a side of its own."""
        middle = as_numbers("centre", centre, "a number for each input", 1)
        half = as_numbers("side", side, "a number, or one for each input", 0, 1) / 2
        if half.size not in (1, len(middle)) or not (half >= 0).all():
            raise wrong_argument("side", side, f"one length, or {len(middle)}, of 0 or more")
        return cls.box(list(zip(middle - half, middle + half, strict=True)))

    @classmethod
    def union(cls, boxes: Iterable["Windows | Receptron"]) -> "Receptron":
        """Fig. 7: several boxes in one unit. Its weights are those of the nearest box."""
        if isinstance(boxes, str | Mapping) or not isinstance(boxes, Iterable):
            raise wrong_argument("boxes", boxes, "a list of boxes")
        names, stacked = _stack([box for item in boxes for box in cls._boxes_of(item)])

        def terms(x: Floats) -> Flags:
            misses = np.stack([~rect(x, windows) for windows in stacked])
            nearest = misses.sum(axis=-1, keepdims=True).argmin(axis=0, keepdims=True)
            return np.asarray(np.take_along_axis(misses, nearest, axis=0)[0])

        unit = cls(terms=terms, thresholds=_SELECTIVE)
        unit.names, unit._boxes, unit._input_count = names, stacked, stacked.shape[1]
        return unit

    @staticmethod
    def _boxes_of(item: "Windows | Receptron") -> list[Windows]:
        if not isinstance(item, Receptron):
            return [item]
        if item._boxes is None or item._truth_table:
            raise UserError("only cubes, boxes and unions can be part of a union")
        boxes = item._boxes.tolist()
        return [dict(zip(item.names, box, strict=True)) if item.names else box for box in boxes]

    @classmethod
    @checks_types
    def boolean(cls, windows: Mapping[str, Interval], function: str) -> "Receptron":
        """Fig. 5: any function of one named window an input, as an expression or a truth table."""
        unit, names = cls.box(windows), list(windows)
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

        unit._terms, unit._truth_table = terms, "".join(map(str, values.astype(int)))
        return unit

    def terms(self, x: ArrayLike) -> Floats:
        """The products x_j w_j(x)."""
        x = self._vectors(x)
        return _per_input("terms", self._terms(x), x) if self._terms else x * self.weights(x)

    def weights(self, x: ArrayLike) -> Floats:
        """w_j(x). Where x_j is 0 and its term is not, the weight is infinite."""
        x = self._vectors(x)
        if (weights := self._weights) is not None:
            return _per_input("weights", weights(x) if callable(weights) else weights, x)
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

    def _vectors(self, x: ArrayLike) -> Floats:
        x = np.atleast_1d(as_numbers("x", x, "numbers, with a column for each input"))
        if self._input_count not in (None, x.shape[-1]):
            raise wrong_argument("x", x, f"rows of {self._input_count} numbers")
        return x

    def to_config(self, names: Sequence[str] | None = None, ranges: Windows | None = None) -> str:
        """A config with this receptron, named `unit`, and inputs that have no pins.

        `names` default to the windows' own, or else x, y, z or x1, x2... `ranges` are in order or
        by name, and default to ranges that leave room around every window or threshold.
        """
        if self._boxes is None and not isinstance(self._weights, np.ndarray):
            raise UserError("a board cannot run a Python function; use boxes or constant weights")
        names = self._input_names(names)
        limits = dict(zip(names, self._default_ranges(len(names)), strict=True))
        if ranges is not None:
            given = list(ranges) if isinstance(ranges, Mapping) else names
            spans = _intervals("ranges", ranges)
            if len(spans) != len(given) or not set(given) <= set(names):
                raise wrong_argument("ranges", ranges, f"(low, high) for {', '.join(names)}")
            limits |= dict(zip(given, spans, strict=True))
        lines = [f"format = {FORMAT}"]
        for name, span in limits.items():
            lines += ["", f"[{key('inputs', name)}]", *pairs({"range": span})]
        text = "\n".join([*lines, "", "[receptrons.unit]", *pairs(self._config_keys(limits)), ""])
        quantise(parse(text))  # refuses whatever exceeds a board's limits
        return text

    def _input_names(self, names: Sequence[str] | None) -> list[str]:
        count = self._input_count
        if names is None and count is not None:
            numbered = [f"x{number + 1}" for number in range(count)]
            return self.names or (list("xyz"[:count]) if count <= 3 else numbered)
        check_against("names", names, Sequence[str] | None)
        if names is None or len(set(names)) != len(names) or count not in (None, len(names)):
            raise wrong_argument("names", names, "a list with a different name for each input")
        return list(names)

    def _default_ranges(self, count: int) -> list[Floats]:
        if self._boxes is None:
            # Twice as far as one input alone must go to reach the furthest threshold.
            reach = max((abs(end) for end in self.thresholds if math.isfinite(end)), default=0)
            weights = np.abs(self.weights(np.zeros(count)))
            return [np.array([-1, 1]) * (2 * reach / w if reach and w else 1) for w in weights]
        ranges = []
        for edges in self._boxes.swapaxes(0, 1):
            finite = edges[np.isfinite(edges)].tolist() or [0]
            margin = max(finite) - min(finite) or abs(finite[0]) or 1
            ranges.append(np.array([min(finite) - margin, max(finite) + margin]))
        return ranges

    def _config_keys(self, ranges: dict[str, Floats]) -> dict[str, object]:
        if self._boxes is None:
            weights = dict(zip(ranges, self.weights(np.zeros(len(ranges))), strict=True))
            return {"weights": weights, "thresholds": self.thresholds}
        # A config has no edges beyond an input's range: those sides are open.
        least, most = np.array(list(ranges.values())).T
        beyond = np.stack([self._boxes[..., 0] < least, self._boxes[..., 1] > most], axis=-1)
        opened = np.where(beyond, [-math.inf, math.inf], self._boxes)
        boxes = [dict(zip(ranges, box, strict=True)) for box in opened]
        if self._truth_table:
            return {"windows": boxes[0], "truth_table": self._truth_table}
        return {"boxes": boxes}


def _intervals(name: str, given: object) -> Floats:
    """A row of (low, high) for each input."""
    wanted = "a (low, high) pair for each input, with low <= high"
    rows = as_numbers(
        name, list(given.values()) if isinstance(given, Mapping) else given, wanted, 2
    )
    if rows.shape[1] != 2 or not len(rows) or not (rows[:, 0] <= rows[:, 1]).all():
        raise wrong_argument(name, given, wanted)
    return rows


def _stack(boxes: list[Windows]) -> tuple[list[str] | None, Floats]:
    """The inputs' names and all the windows. A box given by name ignores the other inputs."""
    names = list(dict.fromkeys(n for box in boxes if isinstance(box, Mapping) for n in box))
    anything = dict.fromkeys(names, (-math.inf, math.inf))
    rows = [
        _intervals("windows", {**anything, **b} if isinstance(b, Mapping) else b) for b in boxes
    ]
    if len({len(windows) for windows in rows}) != 1:
        raise UserError("a union needs one box or more, all with the same number of windows")
    return names or None, np.array(rows)


def _per_input(name: str, result: object, x: Floats) -> Floats:
    """What a function of x returned, with a value for each value of x."""
    try:
        return np.broadcast_to(as_numbers(name, result, "numbers"), x.shape)
    except ValueError:
        raise wrong_argument(name, result, f"numbers in the shape of x, {x.shape}") from None
