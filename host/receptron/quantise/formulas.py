"""Formulas in integers: a curve for each operand, scaled so that nothing overflows."""

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import FACTOR_BITS, PRODUCT_BITS, RATIO_BITS, TOP_CODE

from ..config import formula as parsed
from ..errors import ConfigError
from ..plan import Input
from ..plan.edges import Interval
from ..plan.scale import Floats, Scale
from ..readings.units import conversion
from ..stages.formula import Formula, Operand
from ..stages.scaling import FigureScale
from .curves import fit_curve

_FINEST_BITS = 27  # of a figure across its input's range
_MOST_SHIFT = 30


def require_one_unit(key: str, first: Input, second: Input) -> None:
    """Refuses two units of one quantity, such as °C and °F, since nothing converts them."""
    with suppress(ValueError):  # a sum of different quantities is no slip of that kind
        if first.unit and second.unit and conversion(first.unit, second.unit) not in (None, (1, 0)):
            problem = f"{first.name} is in {first.unit}, and {second.name} in {second.unit}"
            raise ConfigError(key, f"{problem}; give both in one unit")


def quantise_formula(
    key: str, text: str, formula: parsed.Formula, sources: Mapping[str, Input], scale: Scale
) -> Formula:
    for factors in formula.sums:  # with a factor, the user may be converting
        as_given = [sources[name] for name, factor in factors.items() if name and abs(factor) == 1]
        for first, second in pairwise(as_given * ("" not in factors)):
            require_one_unit(f"{key}.formula", first, second)
    plain, left, right = (_values(terms, sources) for terms in formula.sums)
    # The plain sum is worked out about its middle, so that a large offset costs no precision.
    middles = {name: (values.min() + values.max()) / 2 for name, values in plain.items()}
    plain = {name: values - middles[name] for name, values in plain.items() if name}
    zero = sum(middles.values())
    least, most = scale.limits
    widest = max(most - least, abs(least - zero), abs(most - zero))
    per_unit = min(_per_unit(plain), 2**_FINEST_BITS / widest)

    operation, shift, per_units = layout.SUM_ONLY, 0, [_per_unit(left), _per_unit(right)]
    if formula.operation:
        if not any(values.any() for values in right.values()):
            raise ConfigError(f"{key}.formula", "one of its factors is always 0")
        operation, finest = layout.PRODUCT, per_units[0] * per_units[1] / 2**PRODUCT_BITS
        if formula.operation == "/":
            operation, finest = layout.RATIO, per_units[0] / per_units[1] * 2**RATIO_BITS
        shift = max(0, math.ceil(math.log2(finest / per_unit)))
        if shift > _MOST_SHIFT:
            problem = "its product or ratio is too small beside the rest to count; remove it"
            raise ConfigError(f"{key}.formula", problem)
        per_unit = finest / 2**shift

    operands = []
    for number, (terms, factor) in enumerate(
        zip((plain, left, right), (per_unit, *per_units), strict=True)
    ):
        constant = terms.get("", 0)
        # A constant joins the first curve of its sum, or has one to itself.
        for name in [name for name in terms if name] or list(sources)[: len(terms)]:
            exact = (terms.get(name, 0) + constant) * factor
            operands.append(Operand(sources[name], number, fit_curve(np.asarray(exact))))
            constant = 0
    figure_scale = FigureScale.of(key, scale, per_unit, zero)
    return Formula(1, text, tuple(operands), operation, shift, figure_scale)


def _values(terms: parsed.Terms, sources: Mapping[str, Input]) -> dict[str, Floats]:
    """Of each term, for each code of its input."""
    codes = np.arange(TOP_CODE + 1)
    return {
        name: factor * sources[name].scale.value(codes.clip(*sources[name].valid))
        if name
        else np.full(len(codes), factor)
        for name, factor in terms.items()
    }


def _per_unit(terms: Mapping[str, Floats]) -> float:
    """The integer for 1 that leaves their sum just within FACTOR_BITS."""
    reach = sum(float(np.abs(values).max()) for values in terms.values())
    return 0.99 * (1 << FACTOR_BITS) / max(reach, 1e-100)


def reach(formula: parsed.Formula, spans: Mapping[str, Interval]) -> Interval:
    """Bounds on its value, for inputs that stay within these."""

    def of_sum(terms: parsed.Terms) -> Interval:
        ends = [sorted(c * end for end in spans.get(n, (1, 1))) for n, c in terms.items() if c]
        return sum(low for low, _ in ends), sum(high for _, high in ends)

    (low, high), left, right = map(of_sum, formula.sums)
    is_bounded = all(map(math.isfinite, (*left, *right)))
    if not is_bounded or (formula.operation == "/" and right[0] <= 0 <= right[1]):
        return -math.inf, math.inf
    corners = [a / b if formula.operation == "/" else a * b for a in left for b in right]
    return low + min(corners), high + max(corners)
